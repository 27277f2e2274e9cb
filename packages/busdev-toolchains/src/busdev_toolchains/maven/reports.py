"""Reports from Surefire and Failsafe. A shim keeps the XML that they write, and Maven's output."""

import re
import shlex
from pathlib import Path

from ..jvm import results
from ..jvm.results import lacks_a_name as lacks_a_name
from ..jvm.shims import add_java_shims, is_used
from ..jvm.wrappers import program_for
from ..reports.files import read_text, relative
from ..reports.model import Case, Collection, Report
from ..reports.records import finished
from . import PROJECT_FILES
from .commands import NONE_MAY_MATCH, TEST_RUNNERS

RUNNERS = tuple(f"{program} {phase}" for program in TEST_RUNNERS for phase in ("test", "verify"))
FOLDER = "maven"
_LONGEST_SELECTION = 30_000
_FAILED_GOAL = re.compile(r"^\[ERROR\] (Failed to execute goal .*)", re.MULTILINE)
_SKIPPED_MODULE = re.compile(r"^\[INFO\] .* SKIPPED$", re.MULTILINE)
_CRASH = re.compile(r"SurefireBooterForkException|The forked VM terminated|There was a timeout")


def prepare(collection: Collection) -> dict[str, str]:
    if not is_used(collection.root, PROJECT_FILES):
        return {}
    added = add_java_shims(collection, __file__, FOLDER, "mvn")
    helpers = collection.folder / FOLDER
    # Without JAVA_HOME, an older `mvnw` would look for `java` beside `javac`.
    if (helpers / "bin/java").exists() and not {"JAVA_HOME", "JAVACMD"} & collection.env.keys():
        added["JAVACMD"] = str(helpers / "bin/java")
    own = [case for case in collection.only or () if case.runner in RUNNERS]
    # Surefire would run a test of Failsafe's, without what that starts for it.
    selectors = [_selector(case, collection.root) if case.runner.endswith("test") else None for case in own]
    text = ",".join(sorted(set(filter(None, selectors))))
    if own and all(selectors) and len(text) < _LONGEST_SELECTION:
        (helpers / "selected").write_text(text, encoding="utf-8")
    return added


def read_run(run: Path, collection: Collection) -> Report:
    program = program_for(collection.root, "mvnw", "mvn")
    cases: list[Case] = []
    flaw = ""
    for copy, original in results.kept_reports(run):
        module = next((folder for folder in original.parents if (folder / "pom.xml").is_file()), collection.root)
        phase = "verify" if "failsafe-reports" in original.parts else "test"
        report = results.read_cases(copy, collection, module, relative(module, collection), f"{program} {phase}")
        cases += report.cases
        flaw = flaw or report.flaw
    if not (run / "status").exists():
        return Report(tuple(cases), "Maven did not finish")
    status = int(read_text(run / "status"))
    output = results.output_of(run)
    has_stopped = status != 0 and not (run / "went-on").exists()
    if status and _CRASH.search(output):
        flaw = "the JVM that ran the tests crashed or timed out"
    if has_stopped:
        uncompiled = results.uncompiled(output, collection, f"{program} test")
        cases += uncompiled
        flaw = flaw or _other_failure(output, compiler_failed=bool(uncompiled))
    return finished("Maven", cases, status, flaw)


def command_for(case: Case) -> str:
    place = results.name_of(case).place
    line = case.runner
    if selector := _selector(case):
        option = "-Dtest" if case.runner.endswith("test") else "-Dit.test"
        line += f" {shlex.quote(f'{option}={selector}')}"
        if place.startswith(".."):
            line += f" -f {shlex.quote(place)}"
        elif place:
            line += f" -pl {shlex.quote(place)} -am {NONE_MAY_MATCH}"
    return line


def _selector(case: Case, root: Path | None = None) -> str | None:
    found = results.selector_of(case, root)
    if found is None:
        return None
    class_name, method = found
    path = class_name.replace(".", "/")
    # The star takes in nested classes.
    return f"{class_name}#{method}" if method else f"{path}*"


def _other_failure(output: str, *, compiler_failed: bool) -> str:
    """Return why Maven stopped, unless it was only for what the cases tell."""
    goals = _FAILED_GOAL.findall(output)
    for goal in goals:
        if "There are test failures" not in goal and not (compiler_failed and "Compilation failure" in goal):
            return str(goal)
    # A POM can overrule the option that makes Maven go on.
    if goals and not compiler_failed and _SKIPPED_MODULE.search(output):
        return "Maven stopped at failed tests, and left other modules untested"
    return "" if goals else "Maven failed, and not for a test"
