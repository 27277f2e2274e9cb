"""PHPUnit's JUnit XML, as cases."""

import os
from pathlib import Path
from xml.etree import ElementTree

from ..reports.files import BadReport, read_bytes, relative
from ..reports.model import Case, Collection, Outcome, Report


def read_results(run: Path, collection: Collection, runners: tuple[str, str]) -> Report:
    """`runners` names the system's PHPUnit, and then the project's."""
    runner = runners[1] if (run / "vendored").exists() else runners[0]
    # It is written at the end, so a fatal error or a test that exits leaves it empty.
    if not (run / "junit.xml").exists() or not (data := read_bytes(run / "junit.xml")):
        return Report((), "phpunit did not finish")
    try:
        document = ElementTree.fromstring(data)
    except ElementTree.ParseError as error:
        raise BadReport(f"the report of phpunit is cut off or malformed: {error}") from error
    failing = ["failure", "error", *(kind for kind in ("warning", "skipped") if (run / f"fails-on-{kind}").exists())]
    cases = tuple(
        _case(test, suite.get("name", ""), failing, runner, collection)
        for suite in document.iter("testsuite")
        for test in suite.findall("testcase")
    )
    if (run / "stops").exists() and any(case.outcome == "failed" for case in cases):
        return Report(cases, "phpunit stopped at the first failure, as a `stopOn` setting in its XML file says")
    return Report(cases)


def _case(test: ElementTree.Element, suite: str, failing: list[str], runner: str, collection: Collection) -> Case:
    root = os.path.realpath(collection.root)
    failures = [child for child in test if child.tag in failing]
    outcome: Outcome = "passed"
    if failures:
        outcome = "failed"
    elif test.find("skipped") is not None:
        outcome = "skipped"
    message = "\n".join(failure.text or "" for failure in failures).replace(f"{root}/", "")
    file = relative(collection.root / test.get("file", ".."), collection)
    # A test that PHPUnit cannot build has no class, and is named only "Error".
    titles = [test.get("class", suite), test.get("name", "")]
    if file.startswith(".."):
        file = ""
    name = " > ".join(filter(None, titles)).replace(f"{root}/", "")
    return Case(f"{file}::{name}", file, outcome, message, runner)
