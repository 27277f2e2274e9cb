# Listens to RSpec, beside the project's own formatters.
module BusDev
  class RSpecListener
    class << self
      attr_accessor :current
    end

    attr_accessor :loading
    attr_reader :recorder

    def initialize
      @recorder = Recorder.new("rspec")
      @recorder.flaw = "rspec did not finish"
      @cases = {}.compare_by_identity
      @errors = []
    end

    # Every file is still loaded, since any of them may hold hooks for all.
    def select(world)
      world.example_groups.flat_map(&:descendants).each do |group|
        group.examples.each { |example| case_of(example) }
        world.filtered_examples[group].select! { |example| BusDev.wanted?(*case_of(example)) }
      end
    end

    def example_passed(notice)
      @recorder.add(*case_of(notice.example), "passed")
    end

    def example_pending(notice)
      @recorder.add(*case_of(notice.example), "skipped", notice.example.execution_result.pending_message)
    end

    def example_failed(notice)
      @recorder.add(*case_of(notice.example), "failed", BusDev.describe(notice.example.exception))
    end

    def error_outside_examples(error)
      if loading
        @recorder.add(BusDev.relative(loading), BusDev.relative(loading), "unloaded", BusDev.describe(error))
      else
        @errors << @recorder.flaw = "rspec met an error outside the examples: #{BusDev.describe(error)}"
      end
    end

    def finish
      @recorder.flaw = @errors.first
    end

    private

    # An example without a name gets one from its matcher, but only if it runs.
    def case_of(example)
      @cases[example] ||= begin
        file = BusDev.relative(File.expand_path(example.metadata[:rerun_file_path], START))
        titles = [*example.example_group.parent_groups.reverse.map(&:description), example.metadata[:description]]
        [@recorder.new_id(file, titles.map { |title| title.to_s.empty? ? "(unnamed)" : title }), file]
      end
    end

    START = Dir.pwd
  end

  module RSpecLoading
    # RSpec would run nothing if one file does not load.
    def load_file_handling_errors(method, file)
      return super unless method == :load

      listener = RSpecListener.current
      was_quitting = RSpec.world.wants_to_quit
      listener.loading = file
      super
      listener.loading = nil
      RSpec.world.wants_to_quit = was_quitting
    end
  end

  module RSpecErrors
    def notify_non_example_exception(error, *)
      RSpecListener.current.error_outside_examples(error) if @configuration.equal?(RSpec.configuration)
      super
    end
  end

  module RSpecRunner
    def run(*)
      return super if RSpecListener.current

      @bus_dev = RSpecListener.current = RSpecListener.new
      @configuration.singleton_class.prepend(RSpecLoading)
      RSpec::Core::Reporter.prepend(RSpecErrors)
      super
    end

    def run_specs(*)
      return super unless instance_variable_defined?(:@bus_dev)

      @bus_dev.select(@world)
      @configuration.force(fail_fast: false)
      @configuration.force(fail_if_no_examples: false) if ONLY
      @configuration.reporter.register_listener(@bus_dev, :example_passed, :example_pending, :example_failed)
      status = super
      @bus_dev.finish unless @world.wants_to_quit
      status
    end
  end
end

RSpec::Core::Runner.prepend(BusDev::RSpecRunner)
