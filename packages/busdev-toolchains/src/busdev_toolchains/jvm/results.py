"""The cases in what a shim kept of a build: its JUnit XML, and its compilers' errors.

An id is `PLACE/pkg.Class::method`. The place is the module's folder, and is left out for the check's own.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from busdev_toolchains.machine import text_of
from busdev_toolchains.reports.files import read_text, relative, without_colours
from busdev_toolchains.reports.junit import read_junit
from busdev_toolchains.reports.model import Case, Collection, Report

_SUFFIXES = ("java", "kt", "groovy", "scala")
_CLASS = re.compile(r"\w+(?:[.$]\w+)*")
# How an object with no `toString`, or a lambda, appears among a test's parameters. It differs in each run.
_ADDRESS = re.compile(r"(?<=[\w;])@[0-9a-f]{5,8}\b|(?<=\$\$Lambda)[$/\w]*(?:@[0-9a-f]+)?")
_FRAMEWORK = re.compile(r"\s+at (?:\S*/)?(?:java|jdk|sun|junit|worker|org\.(?:junit|testng|gradle|apache\.maven))\.")
_MOST_FRAMES = 4
_SOURCE = r"(/[^\n:]+\.(?:java|kt))"
# Those of Maven, javac and Kotlin.
_COMPILER_ERROR = re.compile(
    rf"^(?:(?:\[ERROR\]|e:) (?:file://)?{_SOURCE}:|{_SOURCE}:(?=\d+: error)).*(?:\n(?:\[ERROR\])? {{2,}}\S.*)*",
    re.MULTILINE,
)
_MISSING_NAME = re.compile(
    r"^(?:Caused by: )?(?:java|groovy)\.lang\."
    r"(?:NoSuch(?:Method|Field)|NoClassDefFound|ClassNotFound|Missing(?:Method|Property))(?:Error|Exception)",
    re.MULTILINE,
)


class TestName(NamedTuple):
    place: str
    class_name: str
    method: str


def name_of(case: Case) -> TestName:
    owner, _, method = case.id.partition("::")
    place, _, class_name = owner.rpartition("/")
    return TestName(place, class_name, method)


def selector_of(case: Case, root: Path | None = None) -> tuple[str, str] | None:
    """Return the class and the method that select a test. No method stands for the whole class, and None for all.

    A report may have a name that is only for display. With `root`, the test's file is asked.
    """
    _, class_name, method = name_of(case)
    if case.outcome == "unloaded" or not case.file or not _CLASS.fullmatch(class_name):
        return None
    is_method = method.isidentifier() and "$" not in class_name and method != "initializationError"
    if is_method and root:
        is_method = bool(re.search(rf"\b(?:void|fun|def)\s+{method}\s*\(", text_of(root / case.file)))
    return class_name.partition("$")[0], method if is_method else ""


def kept_reports(run: Path) -> Iterator[tuple[Path, Path]]:
    """Yield each copy of a report, and where the tool wrote it."""
    for copy in sorted(run.glob("*.xml")):
        yield copy, Path(read_text(copy.with_suffix(".path")))


def read_cases(copy: Path, collection: Collection, module: Path, place: str, runner: str) -> Report:
    report = read_junit(copy, collection)
    files: dict[str, str] = {}
    seen: Counter[str] = Counter()
    cases = []
    for case in report.cases:
        class_name, _, method = case.id.partition("::")
        if class_name not in files:
            files[class_name] = _source_of(class_name, module, collection)
        name = f"{class_name.replace('/', '.')}::{_ADDRESS.sub('', method).removesuffix('()')}"
        # Gradle has names such as "repetition 1 of 2" for any method, and one failure must not hide another.
        seen[name] += 1
        if seen[name] > 1:
            name += f" ({seen[name]})"
        test_id = name if place == "." else f"{place}/{name}"
        cases.append(Case(test_id, files[class_name], case.outcome, _shortened(case.message), runner))
    return Report(tuple(cases), report.flaw)


def output_of(run: Path) -> str:
    text = "\n".join(read_text(run / name) for name in ("stdout", "stderr"))
    return without_colours(text).replace("\r\n", "\n")


def uncompiled(output: str, collection: Collection, runner: str) -> list[Case]:
    """Return a case for each file in which a compiler found an error."""
    errors: dict[str, list[str]] = {}
    for found in _COMPILER_ERROR.finditer(output):
        path = found[1] or found[2]
        file = relative(path, collection)
        errors.setdefault(file, []).append(found[0].replace(path, file))
    return [Case(file, file, "unloaded", "\n".join(dict.fromkeys(texts)), runner) for file, texts in errors.items()]


def lacks_a_name(message: str) -> bool:
    """A missing name does not compile, unless it is used by reflection or from Groovy."""
    return bool(_MISSING_NAME.search(message))


def _source_of(class_name: str, module: Path, collection: Collection) -> str:
    if not _CLASS.fullmatch(class_name):
        return ""
    path = class_name.partition("$")[0].replace(".", "/")
    # Kotlin's folders may leave out the start of the package.
    for pattern in (f"src/*/*/{path}.*", f"test/{path}.*", f"src/*[tT]est*/**/{path.rpartition('/')[2]}.*"):
        for file in sorted(module.glob(pattern)):
            if file.suffix[1:] in _SUFFIXES:
                return relative(file, collection)
    return ""


def _shortened(message: str) -> str:
    """Only the end of a message is shown, and a whole stack trace would push the cause out."""
    lines = []
    frames = 0
    for line in dict.fromkeys(message.splitlines()):
        if _FRAMEWORK.match(line):
            continue
        frames = frames + 1 if line.startswith("\tat ") else 0
        if frames <= _MOST_FRAMES:
            lines.append(line)
    return "\n".join(lines)
