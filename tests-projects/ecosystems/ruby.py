"""A gem with RSpec, and one with minitest behind Rake. Bundler finds the system's gems."""

from .sample import Sample

PROGRAMS = ("ruby", "bundle", "rake", "rspec")
RAKEFILE = 'require "rake/testtask"\n\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n'


def code(twice=False, **numbers):
    methods = [f"  def self.{name}\n    {number}\n  end\n" for name, number in numbers.items()]
    methods += ["  def self.twice(n)\n    n * 2\n  end\n"] if twice else []
    return {"lib/app.rb": f"module App\n{''.join(methods)}end\n"}


def spec(name, call, number):
    example = f'  it "{name}" do\n    expect(App.{call}).to eq {number}\n  end\n'
    return {f"spec/{name}_spec.rb": f'require "app"\n\nRSpec.describe App do\n{example}end\n'}


def minitest(name, call, number):
    method = f"  def test_{name}\n    assert_equal {number}, App.{call}\n  end\n"
    start = 'require "minitest/autorun"\nrequire "app"\n'
    return {f"test/{name}_test.rb": f"{start}\nclass AppTest < Minitest::Test\n{method}end\n"}


SAMPLES = [
    Sample(
        "rspec",
        code,
        spec,
        {"Gemfile": 'gem "rspec"\n', ".rspec": "--fail-fast\n", ".gitignore": "Gemfile.lock\n"},
        programs=PROGRAMS,
        set_up="bundle install --local",
    ),
    Sample(
        "minitest",
        code,
        minitest,
        {"Gemfile": 'gem "minitest"\ngem "rake"\n', "Rakefile": RAKEFILE},
        programs=PROGRAMS,
        set_up="bundle install --local",
    ),
]
