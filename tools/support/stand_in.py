"""The demo's agent: it does one fixed thing for each prompt, and reports it in Claude Code's stream format."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path


def report(**block: object) -> None:
    print(json.dumps({"type": "assistant", "message": {"content": [block]}}), flush=True)


def append(name: str, text: str) -> None:
    report(type="tool_use", name="Edit", input={"file_path": name})
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("a") as file:
        file.write(text)


def shell(command: str) -> None:
    report(type="tool_use", name="Bash", input={"command": command})
    subprocess.run(command, shell=True, check=True, stdout=sys.stderr)


def spec() -> str:
    append("AGENTS.md", "README.md is the specification. Test with `python3 -m unittest`.\n")
    return "Wrote down how to work here."


def plan() -> str:
    append("PLAN.md", "- [ ] Add `farewell(name)`, as the README describes it, with a test\n")
    return "One thing is missing: farewell()."


def work() -> str:
    append("greeter.py", '\n\ndef farewell(name):\n    return f"Goodbye, {name}!"\n')
    test = 'def test_farewell(self):\n        self.assertEqual(greeter.farewell("Ada"), "Goodbye, Ada!")'
    append("test_greeter.py", f"\n    {test}\n")
    shell("python3 -m unittest")
    Path("PLAN.md").write_text(Path("PLAN.md").read_text().replace("[ ]", "[x]"))
    return "Added farewell(); the tests pass."


def e2e() -> str:
    append(
        "tests/e2e.sh", """python3 -c 'import greeter; print(greeter.farewell("Ada"))' | grep -x 'Goodbye, Ada!'\n"""
    )
    shell("sh tests/e2e.sh")
    return "The farewell is covered from end to end."


def stage() -> str:
    return "Every changed file belongs in the commit."


def commit() -> str:
    return "Add a farewell\n\nThe README promised farewell(), but the code had only greet()."


MOVES = {move.__name__: move for move in (spec, plan, work, e2e, stage, commit)}

if __name__ == "__main__":
    heading = re.search(r"^# bus-dev: (\S+)", sys.stdin.read(), re.MULTILINE)
    if not heading or heading[1] not in MOVES:
        sys.exit("the stand-in has no script for this prompt")
    answer = MOVES[heading[1]]()
    report(type="text", text=answer)
    print(json.dumps({"type": "result", "is_error": False, "result": answer, "total_cost_usd": 0}))
