"""A Deno project with a `test` task, and a package that lies only in the user's cache."""

from ecosystems.bun import code
from ecosystems.sample import Sample


def test(name, call, expected):
    text = f"""\
import ms from "ms";
import {{ {call.partition("(")[0]} }} from "./app.ts";

Deno.test("{name}", () => {{
  if ({call} !== ms("{expected}ms")) throw new Error("another number");
}});
"""
    return {f"src/{name}_test.ts": text}


SETTINGS = """\
{
  // No permissions.
  "tasks": {"test": "deno test"},
  "imports": {"ms": "npm:ms@2.1.3"},
}
"""
FILES = {"deno.jsonc": SETTINGS}
SAMPLES = [
    Sample("deno", code, test, FILES, conda=("deno=2",), set_up="deno install", env={"DENO_TLS_CA_STORE": "system"})
]
