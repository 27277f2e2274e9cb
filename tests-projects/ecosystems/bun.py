"""A Bun project whose `test` script runs Bun's own runner, with a package from the registry."""

from ecosystems.sample import Sample


def code(twice=False, **numbers):
    text = "".join(f"export function {name}(): number {{\n  return {n};\n}}\n" for name, n in numbers.items())
    return {"src/app.ts": text + "export function twice(n: number): number {\n  return n * 2;\n}\n" * twice}


def test(name, call, expected):
    text = f"""\
import {{ expect, test }} from "bun:test";
import ms from "ms";
import {{ {call.partition("(")[0]} }} from "./app";

test("{name}", () => {{
  expect({call}).toBe(ms("{expected}ms"));
}});
"""
    return {f"src/{name}.test.ts": text}


FILES = {
    ".gitignore": "node_modules/\n",
    "package.json": '{"name": "app", "scripts": {"test": "bun test --bail"}, "dependencies": {"ms": "2.1.3"}}\n',
}
SAMPLES = [Sample("bun", code, test, FILES, conda=("bun=1.3",), set_up="bun install")]
