# What bus-dev asked of a runner, and the file that gets the runner's results.
module BusDev
  ROOT = File.read(File.join(__dir__, "root"), encoding: "UTF-8")
  only = File.join(__dir__, "only")
  ONLY = File.exist?(only) ? File.read(only, encoding: "UTF-8").split("\n").group_by(&:itself) : nil
  RECORDERS = []

  # The first to be registered runs last, and so sees the exit code that a coverage tool has set.
  process = Process.pid
  at_exit do
    status = $!.is_a?(SystemExit) ? $!.status : ($! ? 1 : 0)
    RECORDERS.each { |recorder| recorder.finish(status) } if Process.pid == process
  end

  def self.text(value)
    value.to_s.dup.force_encoding("UTF-8").scrub
  end

  # Empty for a file outside the project, whose path differs between checkouts.
  def self.relative(file)
    path = text(File.expand_path(file.to_s))
    path.start_with?("#{ROOT}/") ? path[(ROOT.size + 1)..-1] : ""
  end

  def self.describe(error)
    frames = (error.backtrace || []).map { |frame| text(frame) }.select { |frame| frame.start_with?("#{ROOT}/") }
    frames = frames.grep_v(%r{/gems/}).first(5).map { |frame| frame[(ROOT.size + 1)..-1] }
    ["#{error.class}: #{text(error.message)[0, 1500]}", *frames].join("\n")
  end

  def self.wanted?(id, file)
    ONLY.nil? || ONLY.key?(id) || ONLY.key?(file)
  end

  class Recorder
    attr_accessor :flaw

    # No runner that the tests start will report.
    def initialize(runner)
      WATCH.disable
      ENV.delete("BUS_DEV_REPORTING")
      Bundler::ORIGINAL_ENV.delete("BUS_DEV_REPORTING") if defined?(Bundler::ORIGINAL_ENV)
      name = "ruby-#{Process.pid}-#{Random.new_seed}.jsonl"
      @file = File.open(File.join(File.dirname(__dir__), "records", name), "ab")
      @file.sync = true
      @process = Process.pid
      @counts = Hash.new(0)
      RECORDERS << self
      write(runner: ENV["BUNDLE_GEMFILE"] ? "#{runner} in a bundle" : runner)
    end

    # Tests of one name are numbered, so ask in the order in which they are defined.
    def new_id(file, titles)
      name = titles.map { |title| BusDev.text(title) }.join(" > ")
      id = "#{file}::#{name}".gsub(ROOT, ".").gsub(/:0x\h{8,}/, "").gsub(/[[:cntrl:]]/, " ")
      count = @counts[id] += 1
      count > 1 ? "#{id} ##{count}" : id
    end

    def add(id, file, outcome, message = "")
      write(id: id, file: file, outcome: outcome, message: message)
    end

    def finish(status)
      write(status: status, flaw: flaw)
    end

    private

    def write(record)
      return unless Process.pid == @process

      pairs = record.map do |key, value|
        escaped = BusDev.text(value).gsub(/["\\\x00-\x1f]/) { |letter| format("\\u%04x", letter.ord) }
        %("#{key}": "#{escaped}")
      end
      @file.write("{#{pairs.join(', ')}}\n")
    end
  end
end
