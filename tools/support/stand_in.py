"""The demo's agent: it does one fixed thing for each prompt, and reports it in Claude Code's stream format."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Task(NamedTuple):
    name: str
    code: str
    call: str
    result: str
    needs: tuple[str, ...] = ()


WISH, REVISION = "Add farewell(), as the README describes it", "Let the name be left out"
TASKS = {
    "finnish": Task("Greet in Finnish", 'def greet(name):\n    return f"Hei, {name}!"\n', 'greet("Ada")', "Hei, Ada!"),
    "french": Task(
        "Greet in French", 'def greet(name):\n    return f"Salut, {name}!"\n', 'greet("Ada")', "Salut, Ada!"
    ),
    "languages": Task(
        "Choose the language by its code",
        "import finnish\nimport french\n\n\n"
        'def greet(code, name):\n    return {"fi": finnish, "fr": french}[code].greet(name)\n',
        'greet("fi", "Ada")',
        "Hei, Ada!",
        ("finnish", "french"),
    ),
}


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


def spec(_prompt: str) -> str:
    append("AGENTS.md", "README.md is the specification. Test with `python3 -m unittest`.\n")
    return "Wrote down how to work here."


def plan(_prompt: str) -> str:
    append("PLAN.md", "- [ ] Add `farewell(name)`, as the README describes it, with a test\n")
    return "One thing is missing: farewell()."


def _farewell(answer: str) -> str:
    append("greeter.py", '\n\ndef farewell(name):\n    return f"Goodbye, {name}!"\n')
    test = 'def test_farewell(self):\n        self.assertEqual(greeter.farewell("Ada"), "Goodbye, Ada!")'
    append("test_greeter.py", f"\n    {test}\n")
    shell("python3 -m unittest")
    return answer


def work(_prompt: str) -> str:
    answer = _farewell("Added farewell(); the tests pass.")
    Path("PLAN.md").write_text(Path("PLAN.md").read_text().replace("[ ]", "[x]"))
    return answer


def e2e(_prompt: str) -> str:
    append(
        "tests/e2e.sh", """python3 -c 'import greeter; print(greeter.farewell("Ada"))' | grep -x 'Goodbye, Ada!'\n"""
    )
    shell("sh tests/e2e.sh")
    return "The farewell is covered from end to end."


def stage(_prompt: str) -> str:
    return "Every changed file belongs in the commit."


def commit(_prompt: str) -> str:
    return "Add a farewell\n\nThe README promised farewell(), but the code had only greet()."


def discovery(_prompt: str) -> str:
    return json.dumps({"title": "Other languages", "summary": "Greet in Finnish and French.", "needs_design": True})


def criteria(_prompt: str) -> str:
    wanted = ["A person is greeted in Finnish or in French."]
    return json.dumps({"goal": "Greet people in their language.", "scope": "Finnish and French.", "criteria": wanted})


def design(_prompt: str) -> str:
    return "One module for each language, and one that chooses between them."


def decompose(_prompt: str) -> str:
    tasks = [
        {
            "name": task.name,
            "key": module,
            "dependencies": task.needs,
            "background": "Greetings are in English only.",
            "acceptance_criteria": [f"`{task.call}` gives `{task.result}` verify: `test test_{module}`"],
            "design": f"A function in `{module}.py`.",
            "plan": "Write the test, then the function.",
        }
        for module, task in TASKS.items()
    ]
    return json.dumps({"tasks": tasks})


def implement(prompt: str) -> str:
    if WISH in prompt:
        return _farewell("Added farewell(name) beside greet(), with a test.")
    known = [(module, task) for module, task in TASKS.items() if f'name: "{task.name}"' in prompt]
    if not known:
        sys.exit("the stand-in knows only the sentences in docs/tutorial.md")
    module, task = known[0]
    test = f'def test_greet(self):\n        self.assertEqual({module}.{task.call}, "{task.result}")'
    append(f"test_{module}.py", f"import unittest\n\nimport {module}\n\n\nclass Test(unittest.TestCase):\n    {test}\n")
    append(f"{module}.py", task.code)
    return f"Added {module}.py and its test."


def revision(_prompt: str) -> str:
    code = Path("greeter.py").read_text()
    report(type="tool_use", name="Edit", input={"file_path": "greeter.py"})
    Path("greeter.py").write_text(code.replace("farewell(name)", 'farewell(name="friend")'))
    test = 'def test_farewell_with_no_name(self):\n        self.assertEqual(greeter.farewell(), "Goodbye, friend!")'
    append("test_greeter.py", f"\n    {test}\n")
    return 'farewell() now says "friend" when it is given no name.'


def review(prompt: str) -> str:
    if WISH in prompt:
        message = "Let farewell() go without a name" if REVISION in prompt else "Add a farewell"
        return json.dumps({"result": "pass", "findings": "- Nothing is blocking.", "message": message})
    return json.dumps({"result": "pass", "findings": "- Nothing is blocking."})


def assess(_prompt: str) -> str:
    shell("python3 -m unittest")
    return json.dumps({"result": "pass", "findings": "- `python3 -m unittest` passes. Nothing is blocking."})


def sync_docs(_prompt: str) -> str:
    append("README.md", '\n`languages.greet("fi", "Ada")` greets in Finnish, and `"fr"` in French.\n')
    return "The README has the new languages."


def learnings(_prompt: str) -> str:
    return "## Other languages\n\n- One module for each language let two tasks run side by side."


CYCLE = (spec, plan, work, e2e, stage, commit)
FLOWS = (discovery, criteria, design, decompose, implement, review, assess, sync_docs, learnings)
MOVES = {move.__name__.replace("_", "-"): move for move in (*CYCLE, *FLOWS)}

if __name__ == "__main__":
    prompt = sys.stdin.read()
    heading = re.search(r"^# bus-dev: (\S+)", prompt, re.MULTILINE)
    name = heading[1] if heading else ""
    move = revision if REVISION in prompt and name != "review" else MOVES.get(name)
    if move is None:
        sys.exit("the stand-in has no script for this prompt")
    answer = move(prompt)
    report(type="text", text=answer)
    print(
        json.dumps({"type": "result", "is_error": False, "result": answer, "total_cost_usd": 0, "session_id": "demo"})
    )
