"""Reports from `bun test`. A shim on PATH asks for JUnit XML. Only the printed text has the errors."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..reports.files import add_shims, copy_helpers, relative
from ..reports.model import Case, Collection, Outcome, Report
from ..reports.runs import escaped, folder_of_run, numbered, output_of, read_xml, report_of, write_pattern

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

RUNNERS = ("bun test",)
FOLDER = "bun"
_HEADING = re.compile(r"^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$", re.MULTILINE)
_VERDICT = re.compile(r"^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \[[\d.]+m?s\])?$", re.MULTILINE)
_UNHANDLED = re.compile(r"^# Unhandled error between tests\n-+\n(.*?)^-{20,}$", re.MULTILINE | re.DOTALL)
_ERRORS = re.compile(r"^ *(\d+) errors?$", re.MULTILINE)
_MISSING = re.compile(
    r"^(TypeError: .* is not a (function|constructor)|ReferenceError|.{0,20}Cannot find (module|package)"
    r"|SyntaxError: (Export named|Missing 'default' export))",
    re.MULTILINE,
)


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    write_pattern(helpers, (_pattern(case) for case in collection.only or () if case.runner in RUNNERS))
    return add_shims(collection, helpers, ["bun"])


def read_run(run: Path, collection: Collection) -> Report:
    folder = folder_of_run(run)
    output = output_of(run, "stderr")
    cases = []
    errors = 0
    messages: dict[tuple[str, str], list[str]] = defaultdict(list)
    sections = _HEADING.split(output)
    for name, text in zip(sections[1::2], sections[2::2], strict=True):
        file = relative(folder / name, collection)
        if unhandled := _UNHANDLED.findall(text):
            errors += len(unhandled)
            cases.append(Case(file, file, "unloaded", "".join(unhandled), RUNNERS[0]))
        pieces = _VERDICT.split(_UNHANDLED.sub("", text))
        for printed, verdict, title in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
            if verdict in ("(fail)", "✗"):
                messages[file, title].append(printed)
    # Bun writes no report if no file loads.
    for suite in read_xml(run / "report.xml") if (run / "report.xml").exists() else ():
        file = relative(folder / suite.get("name", ""), collection)
        for title, outcome, kind in _tests(suite, ""):
            message = ""
            if outcome == "failed":
                message = (messages[file, title] or [""]).pop(0).strip() or kind
            cases.append(Case(f"{file}::{title}", file, outcome, message, RUNNERS[0]))
    flaw = ""
    if not re.search(r"^Ran \d+ tests? across|matched 0 tests", output, re.MULTILINE):
        flaw = "bun test did not reach its end"
    elif errors < sum(map(int, _ERRORS.findall(output)[-1:])):
        flaw = "bun test counts an error that belongs to no file"
    return report_of(run, RUNNERS[0], numbered(cases), collection, flaw)


def command_for(case: Case) -> str:
    pattern = _pattern(case)
    return shlex.join(["bun", "test", f"./{case.file}", *(["-t", pattern] if pattern else [])])


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message))


def _tests(suite: "Element", around: str) -> Iterator[tuple[str, Outcome, str]]:
    """Each test's title, after those of its groups; its outcome; and the kind of its failure."""
    for child in suite:
        title = around + child.get("name", "")
        failure = child.find("failure")
        if child.tag == "testsuite":
            yield from _tests(child, f"{title} > ")
        elif failure is not None:
            yield title, "failed", failure.get("message") or failure.get("type", "")
        elif child.tag == "testcase":
            yield title, "passed" if child.find("skipped") is None else "skipped", ""


def _pattern(case: Case) -> str:
    """Bun matches the titles with spaces between them. Empty for a whole file."""
    title = re.sub(r" #\d+$", "", case.id.partition("::")[2])
    number = r"( #\d+)?" if case.id.partition("::")[2] != title else ""
    return title and f"^ ?{escaped(title).replace(' > ', ' (> )?')}{number}$"
