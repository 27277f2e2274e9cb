"""Reading the folder of one run, in which a shim has had its runner write XML, and choosing tests by name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from .files import BadReport, read_bytes, read_text, without_colours
from .model import Case, Collection, Report
from .records import finished

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_LONGEST_PATTERN = 8000
# A runner copies these from a test's output, though XML cannot hold them.
_CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x0*(?:[0-8bcef]|1[\da-f]);", re.IGNORECASE)


def read_xml(path: Path) -> "Element":
    from xml.etree import ElementTree

    try:
        return ElementTree.fromstring(_CONTROLS.sub(b"", read_bytes(path)).decode("utf-8-sig", "replace"))
    except ElementTree.ParseError as error:
        raise BadReport(f"the report {path.name} is cut off or malformed: {error}") from error


def folder_of_run(run: Path) -> Path:
    return Path(read_text(run / "cwd").removesuffix("\n"))


def output_of(run: Path, stream: str) -> str:
    return without_colours(read_text(run / stream)).replace("\r\n", "\n")


def report_of(run: Path, runner: str, cases: Iterable[Case], collection: Collection, flaw: str = "") -> Report:
    """Some runners call a test skipped that we told them to leave out."""
    wanted = {case.id for case in collection.only or ()}
    kept = [case for case in cases if collection.only is None or case.outcome != "skipped" or case.id in wanted]
    if not (run / "status").exists():
        return Report(tuple(kept), f"{runner} did not finish")
    return finished(runner, kept, int(read_text(run / "status")), flaw)


def numbered(cases: Iterable[Case]) -> Iterator[Case]:
    """Tell namesakes apart, so that one that fails already does not hide the others."""
    seen: Counter[str] = Counter()
    for case in cases:
        seen[case.id] += 1
        yield case if seen[case.id] == 1 else case._replace(id=f"{case.id} #{seen[case.id]}")


def escaped(name: str) -> str:
    """Escape only what every dialect of regular expressions lets be escaped."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name)


def write_pattern(helpers: Path, patterns: Iterable[str]) -> None:
    """Leave the shim the alternatives that select the tests. With an empty one, all tests run."""
    alternatives = sorted(set(patterns))
    text = "|".join(alternatives)
    if text and all(alternatives) and text.isprintable() and len(text.encode()) < _LONGEST_PATTERN:
        (helpers / "pattern").write_text(text + "\n", encoding="utf-8")
