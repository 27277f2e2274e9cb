"""Reports from `deno test`. A shim on PATH asks for JUnit XML, which lacks the files that did not load."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ..errors import ToolchainError
from ..reports.files import add_shims, copy_helpers, relative
from ..reports.model import Case, Collection, Outcome, Report
from ..reports.runs import folder_of_run, numbered, output_of, read_xml, report_of, write_pattern
from ..words import commands_in
from .settings import tasks

RUNNERS = ("deno test",)
FOLDER = "deno"
# An example in a comment is named for its lines.
_EXAMPLE = re.compile(r"[$#]\d+-\d+\.\w+$")
_UNCAUGHT = re.compile(r"^(\S.*) \(uncaught error\)\n(error: .*(?:\n.+)*)", re.MULTILINE)
_NOT_LOADED = re.compile(
    r"^error: (Type checking failed|Module not found|The module's source code|SyntaxError|Relative import|Import )",
    re.MULTILINE,
)
_PLACE = re.compile(r"\bat file://(\S+?):\d+:\d+$", re.MULTILINE)
_MISSING = re.compile(
    r"^(TypeError: (.* is not a (function|constructor)|Module not found)|ReferenceError|.*does not provide an export)",
    re.MULTILINE,
)
# With one of these, a task cannot be given ours, or would stop at a known failure.
_IN_THE_WAY = {"--", "--junit-path", "--fail-fast", "--watch", "--no-run"}


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    added = add_shims(collection, helpers, ["deno"])
    if added:
        write_pattern(helpers, (_pattern(case) for case in collection.only or () if case.runner in RUNNERS))
        (helpers / "root").symlink_to(collection.root.absolute())
        (helpers / "tasks").write_text("".join(_testing_tasks(collection.root)), encoding="utf-8", errors="replace")
    return added


def read_run(run: Path, collection: Collection) -> Report:
    folder = folder_of_run(run)
    if not (run / "report.xml").exists():
        errors = output_of(run, "stderr").partition("\nStack backtrace:")[0]
        files = {relative(unquote(path), collection) for path in _PLACE.findall(errors) if _NOT_LOADED.search(errors)}
        cases = [Case(file, "", "unloaded", errors, RUNNERS[0]) for file in sorted(files)]
        return report_of(run, RUNNERS[0], cases, collection, "" if cases else "deno test wrote no report")
    cases = list(numbered(_tests(run, folder, collection)))
    for name, message in _UNCAUGHT.findall(output_of(run, "stdout")):
        file = relative(folder / name, collection)
        cases.append(Case(file, file, "unloaded", message, RUNNERS[0]))
    return report_of(run, RUNNERS[0], _with_errors_of_steps(cases), collection)


def command_for(case: Case) -> str:
    words = ["deno", "test", *(["--doc"] if case.inline else []), *filter(None, [case.file])]
    pattern = _pattern(case)
    return shlex.join([*words, "--filter", f"/{pattern}/"] if pattern else words)


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message)) and not message.startswith("AssertionError")


def _tests(run: Path, folder: Path, collection: Collection) -> Iterator[Case]:
    for suite in read_xml(run / "report.xml"):
        place = suite.get("name", "")
        is_example = bool(_EXAMPLE.search(place))
        # A test that a library registers has the library's URL for its place.
        file = relative(folder / _EXAMPLE.sub("", place), collection) if place.startswith(".") else ""
        for test in suite.iter("testcase"):
            failures = [*test.iter("failure"), *test.iter("error")]
            outcome: Outcome = "passed" if test.find("skipped") is None else "skipped"
            message = "\n".join(each.text or each.get("message", "") for each in failures)
            name = "example" if is_example else test.get("name", "")
            yield Case(f"{file}::{name}", file, "failed" if failures else outcome, message, RUNNERS[0], is_example)


def _with_errors_of_steps(cases: list[Case]) -> Iterator[Case]:
    """Of a test with steps, Deno says only how many failed."""
    failed = [case for case in cases if case.outcome == "failed"]
    for case in cases:
        steps = [step.message for step in failed if case.outcome == "failed" and step.id.startswith(f"{case.id} > ")]
        yield case._replace(message="\n".join([*steps, case.message]))


def _pattern(case: Case) -> str:
    """Only whole tests can be chosen, and a test's own name may hold what separates it from a step's."""
    name = case.id.partition("::")[2]
    if case.inline or not name:
        return ""
    first = re.sub(r" #\d+$", "", name).partition(" > ")[0]
    # `deno task` drops backslashes, so nothing can be escaped.
    return "^" + re.sub(r"[^\w ]", ".", first) + "( [>#].*)?$"


def _testing_tasks(root: Path) -> Iterator[str]:
    """A line for each task that ends in `deno test`: whether it can take a filter, and its name."""
    known: dict[str, list[str]] = {}
    with suppress(ToolchainError):  # Deno itself says what is wrong.
        known = tasks(root)
    for name in known:
        flags = _flags_of_test(known, name, set())
        if flags is not None and flags.isdisjoint(_IN_THE_WAY) and name.isprintable():
            yield f"{'no' if '--filter' in flags else 'yes'} {name}\n"


def _flags_of_test(known: dict[str, list[str]], name: str, seen: set[str]) -> set[str] | None:
    commands = list(commands_in("", known[name][-1])) if name in known and name not in seen else []
    if not commands or any(command.words[0] == "cd" for command in commands):
        return None
    words = list(commands[-1].words)
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    flags = {word.partition("=")[0] for word in words}
    if any(re.match(r"\d?[|&<>]", word) for word in words):
        return None
    if words[:2] == ["deno", "task"] and words[2:]:
        inner = _flags_of_test(known, words[2], seen | {name})
        return None if inner is None else inner | flags
    return flags if words[:2] == ["deno", "test"] else None
