"""Writes the results of one run, from inside the project's own Python."""

# mypy: ignore-errors
from __future__ import annotations

import os
import re
from json import dumps, load

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
SUBTEST = "[subtest: "


def claim() -> bool:
    """Whether this run is to report. If so, no run that its tests start will."""
    if os.environ.get("BUS_DEV_REPORTING") != FOLDER:
        return False
    del os.environ["BUS_DEV_REPORTING"]
    return True


def release() -> None:
    os.environ["BUS_DEV_REPORTING"] = FOLDER


class Request:
    """What bus-dev asked of a runner."""

    def __init__(self, runner: str) -> None:
        with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as file:
            request = load(file)
        self.root = request["root"]
        self.selects = request["only"] is not None
        cases = [case for case in request["only"] or () if case["runner"] == runner]
        self.ids = {case["id"] for case in cases}
        self.parents = {each.partition(SUBTEST)[0] for each in self.ids}
        self.files = {case["file"] for case in cases}
        # A conftest.py or an __init__.py that did not load stands for its folder.
        self.whole = set()
        for case in cases:
            if case["outcome"] == "unloaded":
                folder, name = os.path.split(case["file"])
                self.whole.add(folder if name in ("conftest.py", "__init__.py") else case["file"])

    def relative(self, path: object) -> str:
        return os.path.relpath(os.path.realpath(str(path)), self.root)

    def wants_whole(self, file: str) -> bool:
        return not self.selects or any(each in ("", ".", file) or file.startswith(each + "/") for each in self.whole)

    def wants(self, test_id: str, file: str) -> bool:
        return test_id in self.parents or self.wants_whole(file)

    def subtest_id(self, parent: str, title: object, parameters: dict) -> str:
        words = [str(title)] if title else []
        words += [f"{name}={_shown(value)}" for name, value in parameters.items()]
        text = re.sub(r" at 0x[0-9a-f]+", "", ", ".join(words)).replace(self.root, ".")
        return f"{parent}{SUBTEST}{text[:500]}]"


def _shown(value: object) -> str:
    if isinstance(value, (set, frozenset)):
        return str(sorted(map(_shown, value)))
    try:
        return repr(value)
    except Exception:
        return type(value).__name__


class Recorder:
    def __init__(self, runner: str) -> None:
        name = f"{runner}-{os.urandom(8).hex()}.jsonl"
        self.file = open(os.path.join(FOLDER, "records", name), "a", encoding="utf-8", buffering=1)
        self.write(runner=runner)

    def write(self, **record: object) -> None:
        self.file.write(dumps(record) + "\n")

    def case(self, test_id: str, file: str, outcome: str, message: str = "", inline: bool = False) -> None:
        self.write(id=test_id, file=file, outcome=outcome, message=message[-8000:], inline=inline)

    def end(self, status: int, flaw: str = "") -> None:
        self.write(status=status, flaw=flaw)
        self.file.close()
