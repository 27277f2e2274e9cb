"""Reports from Gradle's test tasks. A shim adds an init script, and keeps the XML that they write.

The place in an id ends with `:TASK`, unless the task is `test`.
"""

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
from .commands import TEST_RUNNERS

RUNNERS = TEST_RUNNERS
FOLDER = "gradle"
_LONGEST_SELECTION = 30_000
_FAILURE = re.compile(r"^\* What went wrong:\n(.*(?:\n.+)*)", re.MULTILINE)
_COMPILER_FAILED = re.compile(r"Compilation (?:failed|error)")


def prepare(collection: Collection) -> dict[str, str]:
    if not is_used(collection.root, PROJECT_FILES):
        return {}
    added = add_java_shims(collection, __file__, FOLDER, "gradle")
    patterns = [_pattern(case, collection.root) for case in collection.only or () if case.runner in RUNNERS]
    # They have only word characters, dots and stars.
    text = ", ".join(f"'{pattern}'" for pattern in sorted(set(patterns)))
    if all(patterns) and len(text) < _LONGEST_SELECTION:
        script = collection.folder / FOLDER / "reporting.gradle"
        script.write_text(script.read_text(encoding="utf-8").replace("/* patterns */", text), encoding="utf-8")
    return added


def read_run(run: Path, collection: Collection) -> Report:
    runner = program_for(collection.root, "gradlew", "gradle")
    cases: list[Case] = []
    flaw = ""
    for copy, original in results.kept_reports(run):
        # As in MODULE/build/test-results/TASK/TEST-Class.xml.
        folder = next(each for each in original.parents if each.name == "test-results")
        module = folder.parent.parent
        place = relative(module, collection)
        if original.parent.name not in ("test", folder.name):
            place += f":{original.parent.name}"
        report = results.read_cases(copy, collection, module, place, runner)
        cases += report.cases
        flaw = flaw or report.flaw
    if not (run / "status").exists():
        return Report(tuple(cases), "Gradle did not finish")
    status = int(read_text(run / "status"))
    if status:
        output = results.output_of(run)
        uncompiled = results.uncompiled(output, collection, runner)
        cases += uncompiled
        flaw = flaw or _other_failure(output, compiler_failed=bool(uncompiled))
    return finished("Gradle", cases, status, flaw)


def command_for(case: Case) -> str:
    pattern = _pattern(case)
    if not pattern:
        return f"{case.runner} test"
    folder, _, task = results.name_of(case).place.partition(":")
    project = ["-p", folder] if folder not in ("", ".") else []
    return f"{case.runner} {shlex.join([*project, task or 'test', '--tests', pattern])}"


def _pattern(case: Case, root: Path | None = None) -> str:
    found = results.selector_of(case, root)
    if found is None:
        return ""
    class_name, method = found
    # The star takes in nested classes.
    return f"{class_name}.{method}" if method else f"{class_name}*"


def _other_failure(output: str, *, compiler_failed: bool) -> str:
    """Return why the build failed, unless it was only for what the cases tell."""
    failures = _FAILURE.findall(output)
    for text in failures:
        if "There were failing tests" not in text and not (compiler_failed and _COMPILER_FAILED.search(text)):
            return " ".join(text.split())
    return "" if failures else "Gradle failed, and not for a test"
