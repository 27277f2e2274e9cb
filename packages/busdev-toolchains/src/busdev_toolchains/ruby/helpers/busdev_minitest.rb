# Listens to minitest, beside the project's own reporters.
module BusDev
  class MinitestListener < Minitest::AbstractReporter
    class << self
      attr_accessor :current
    end

    def initialize
      super
      @recorder = Recorder.new("minitest")
      @recorder.flaw = "minitest did not finish"
      @cases = {}
      Minitest::Runnable.runnables.select { |suite| suite < Minitest::Test }.each do |suite|
        suite.runnable_methods.sort.each { |name| case_in(suite, name) }
      end
    end

    def case_in(suite, name)
      case_of(suite.name, name, suite.method_defined?(name) ? suite.instance_method(name).source_location : nil)
    end

    def record(result)
      found = case_of(result.klass, result.name, result.source_location)
      return @recorder.add(*found, "passed") if result.passed?

      @recorder.add(*found, result.skipped? ? "skipped" : "failed", BusDev.describe(result.failure.error))
    end

    def finish
      @recorder.flaw = nil
    end

    private

    # The method of a spec has a number, which changes when another is put before it.
    def case_of(suite, name, place)
      @cases[[suite, name, place]] ||= begin
        file = place ? BusDev.relative(place.first) : ""
        [@recorder.new_id(file, [suite, name.to_s.sub(/\Atest_\d{4}_/, "")]), file]
      end
    end
  end

  module MinitestSelection
    def runnable_methods
      super.select { |name| BusDev.wanted?(*MinitestListener.current.case_in(self, name)) }
    end
  end

  module MinitestRunner
    # Plugins replace the reporters, so ours comes after them.
    def init_plugins(options)
      return super if MinitestListener.current

      options[:fail_fast] = false
      super
      reporter << MinitestListener.current = MinitestListener.new
      Minitest::Test.singleton_class.prepend(MinitestSelection) if ONLY
    end

    # An interrupt leaves these early, and minitest then reports as usual. Version 6 has the second name.
    %i[__run run_all_suites].each do |name|
      define_method(name) do |*arguments|
        results = super(*arguments)
        MinitestListener.current.finish if MinitestListener.current
        results
      end
    end
  end
end

Minitest.singleton_class.prepend(BusDev::MinitestRunner)
