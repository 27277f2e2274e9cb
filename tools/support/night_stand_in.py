"""The agent of the demo's night: the stand-in's moves, a few more wishes, and made-up costs."""

from __future__ import annotations

import json
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.stand_in import MOVES, append, report, shell


class Wish(NamedTuple):
    files: dict[str, str]
    summary: str
    findings: str = "- Nothing is blocking."
    result: str = "pass"


def _test(module: str, **checks: str) -> str:
    methods = "\n".join(f"    def test_{name}(self):\n        self.{check}\n" for name, check in checks.items())
    return f"import unittest\n\nimport {module}\n\n\nclass Test(unittest.TestCase):\n{methods}"


SHOUT = "Add shout(), a greeting in capitals"
CROWD = "Greet several people at once"
TITLES = "Address people by their title"
HOURS = "Say good morning before noon"
SLOW = "Add a command line, with --language and --shout"
WISHES = {
    SHOUT: Wish(
        {
            "loud.py": "import greeter\n\n\ndef shout(name):\n    return greeter.greet(name).upper()\n",
            "test_loud.py": _test("loud", shout='assertEqual(loud.shout("Ada"), "HELLO, ADA!")'),
        },
        "Added shout() in loud.py, with a test.",
    ),
    CROWD: Wish(
        {
            "greeter.py": '''

def greet_all(names, limit=3):
    """Greet a group: "Hello, Ada, Alan and Grace!"."""
    names = list(dict.fromkeys(names))  # Nobody is greeted twice.
    if len(names) > limit:
        names[limit:] = [f"{len(names) - limit} more"]
    *first, last = names or ["everyone"]
    return greet(f"{', '.join(first)} and {last}" if first else last)
''',
            "test_crowd.py": _test(
                "greeter",
                two='assertEqual(greeter.greet_all(["Ada", "Alan"]), "Hello, Ada and Alan!")',
                many='assertEqual(greeter.greet_all("ABCDE"), "Hello, A, B, C and 2 more!")',
                nobody='assertEqual(greeter.greet_all([]), "Hello, everyone!")',
            ),
        },
        "Added greet_all(), which joins the names and counts those past a limit. It reuses greet().",
        "- Nothing is blocking.\n- greeter.py:5: the README does not mention this function yet.",
    ),
    TITLES: Wish(
        {
            "titles.py": 'def address(title, name):\n    return f"{title} {name.split()[1]}"\n',
            "test_titles.py": _test("titles", doctor='assertEqual(titles.address("Dr", "Ada King"), "Dr King")'),
        },
        "Added address(), which joins a title and the family name.",
        "- Blocking: address() raises IndexError for a name of one word.",
        "fail",
    ),
    HOURS: Wish(
        {
            "hours.py": 'def greeting(hour):\n    return "Good morning" if hour <= 12 else "Good afternoon"\n',
            "test_hours.py": _test("hours", noon='assertEqual(hours.greeting(12), "Good afternoon")'),
        },
        "Added greeting(hour), with a test.",
    ),
}


def take_long() -> str:
    append("cli.py", "import argparse\n\nparser = argparse.ArgumentParser()\n")
    for minute in range(30):
        report(type="text", text=f"Minute {minute + 1}: I am still reading, so that there is a live run to look at.")
        for path in sorted(Path().glob("*.py"))[:6]:
            report(type="tool_use", name="Read", input={"file_path": str(path)})
            time.sleep(10)
    return "I ran out of things to read."


def answer_to(prompt: str, name: str) -> str:
    text = next((text for text in (*WISHES, SLOW) if text in prompt), None)
    is_followed_up = name not in MOVES or (name == "implement" and "name: " not in prompt)
    if name == "review":
        wish = WISHES.get(text or "", Wish({}, ""))
        message = {"message": text or "Add a note"} if '"message"' in prompt or text else {}
        return json.dumps({"result": wish.result, "findings": wish.findings, **message})
    if name == "implement" and text == SLOW:
        return take_long()
    if name == "implement" and text:
        for path, content in WISHES[text].files.items():
            append(path, content)
        shell("python3 -m unittest || true")
        return WISHES[text].summary
    if is_followed_up:
        append("NOTES.md", "The stand-in has no script for what it was asked, so it left this line.\n")
        return "I am a stand-in with no script for that, so I only left a note."
    return MOVES[name](prompt)


if __name__ == "__main__":
    prompt = sys.stdin.read()
    heading = re.search(r"^# bus-dev: (\S+)", prompt, re.MULTILINE)
    answer = answer_to(prompt, heading[1] if heading else "")
    report(type="text", text=answer)
    usage = {"input_tokens": 9 * len(prompt), "output_tokens": 12 * len(answer)}
    spent = {"usage": usage, "total_cost_usd": round(usage["input_tokens"] * 6e-6, 2)}
    print(json.dumps({"type": "result", "is_error": False, "result": answer, "session_id": "demo", **spent}))
