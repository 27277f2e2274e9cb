"""A Mix project that the contributor has built, and whose helper names its own formatter."""

from .sample import Sample

FILES = {
    "mix.exs": """\
defmodule App.MixProject do
  use Mix.Project

  def project, do: [app: :app, version: "0.1.0"]
end
""",
    "test/test_helper.exs": "ExUnit.start(formatters: [ExUnit.CLIFormatter], max_failures: 1)\n",
    ".gitignore": "/_build/\n/deps/\n",
}


def code(twice=False, **numbers):
    functions = [f"  def {name}, do: {number}\n" for name, number in numbers.items()]
    functions += ["  def twice(n) do\n    n * 2\n  end\n"] if twice else []
    return {"lib/app.ex": f"defmodule App do\n{''.join(functions)}end\n"}


def exunit(name, call, number):
    module = name.title().replace("_", "")
    body = f'  test "{name}" do\n    assert App.{call} == {number}\n  end\n'
    return {f"test/{name}_test.exs": f"defmodule {module}Test do\n  use ExUnit.Case\n\n{body}end\n"}


SAMPLES = [Sample("elixir", code, exunit, FILES, conda=("elixir=1.19",), set_up="MIX_ENV=test mix compile")]
