"""Reports from CTest. A shim on PATH asks for JUnit XML."""

import re
import shlex
from pathlib import Path

from ..machine import text_of
from ..reports.files import add_shims, copy_helpers, relative
from ..reports.model import Case, Collection, Outcome, Report
from ..reports.runs import escaped, numbered, read_xml, report_of, write_pattern
from ..walking import files_named
from .commands import BUILD

RUNNERS = ("ctest",)
FOLDER = "cmake"
_OUTCOMES: dict[str, Outcome] = {"run": "passed", "fail": "failed", "disabled": "skipped"}
_TEST_SOURCE = re.compile(r"(^|/)(unit_?)?tests?/|(^|/)test_[^/]*$|_(unit)?tests?\.\w+$", re.IGNORECASE)
# As GoogleTest, Catch2 and doctest have them.
_MACRO = re.compile(r'^\s*TEST(?:_F)?\(\s*(\w+)\s*,\s*(\w+)|^\s*TEST_CASE\(\s*"([^"]+)"', re.MULTILINE)


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    write_pattern(helpers, (_pattern(case) for case in collection.only or () if case.runner in RUNNERS))
    return add_shims(collection, helpers, ["ctest"])


def read_run(run: Path, collection: Collection) -> Report:
    if not (run / "report.xml").exists():
        return report_of(run, RUNNERS[0], [], collection)
    files = _test_files(collection)
    cases = []
    for test in read_xml(run / "report.xml").iter("testcase"):
        name = test.get("name", "")
        reason = "".join(child.get("message", "") for child in test)
        # CTest writes "skipped" also for a test that it counts as failed, as when its program is missing.
        outcome = _OUTCOMES.get(test.get("status", ""), "skipped" if reason.startswith("SKIP_") else "unloaded")
        message = "" if outcome == "passed" else f"{test.findtext('system-out', '')}\n{reason}"
        cases.append(Case(name, files.get(name, ""), outcome, message, RUNNERS[0]))
    return report_of(run, RUNNERS[0], numbered(cases), collection)


def command_for(case: Case) -> str:
    testing = shlex.join(["ctest", "--test-dir", BUILD, "--output-on-failure", "-R", _pattern(case)])
    return f"cmake --build {BUILD} && {testing}"


def lacks_a_name(message: str) -> bool:
    """In C and C++ a missing name does not build."""
    return False


def _pattern(case: Case) -> str:
    name, count = re.subn(r" #\d+$", "", case.id)
    return f"^{escaped(name)}" + ("" if count else "$")


def _test_files(collection: Collection) -> dict[str, str]:
    """CTest knows only programs. A test's source is the one file that declares it, or is named after it."""
    found: dict[str, set[str]] = {}
    for path in files_named(collection.root, r".*\.(c|cc|cpp|cxx)"):
        file = relative(path, collection)
        if _TEST_SOURCE.search(file):
            names = [path.stem, re.sub(r"^test[_-]|[_-](unit)?tests?$", "", path.stem)]
            names += [title or f"{suite}.{test}" for suite, test, title in _MACRO.findall(text_of(path))]
            for name in names:
                found.setdefault(name, set()).add(file)
    return {name: min(files) for name, files in found.items() if len(files) == 1}
