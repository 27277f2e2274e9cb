# Every Ruby program of a check loads this. It loads no gem, since that could clash with the project's bundle.
if ENV["BUS_DEV_REPORTING"] && File.identical?(ENV["BUS_DEV_REPORTING"], File.dirname(__dir__))
  require_relative "busdev_recorder"

  name_of = Module.instance_method(:name)
  waiting = { "RSpec::Core::Runner" => "busdev_rspec", "Minitest::Test" => "busdev_minitest" }
  BusDev::WATCH = TracePoint.new(:end) do |point|
    helper = waiting.delete(name_of.bind(point.self).call)
    require File.join(__dir__, helper) if helper
  end
  BusDev::WATCH.enable
end
