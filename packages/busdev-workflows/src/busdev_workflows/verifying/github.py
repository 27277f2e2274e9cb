"""A verification in a GitHub Actions log, where a line of text could be taken for a workflow command."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from busdev_runner import plain
from busdev_workflows.verifying.model import Verification

_MESSAGE_LIMIT = 2000
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_PLACE = re.compile(r"(\S+?):(\d+) ")


def for_log(text: str) -> str:
    """A command starts its line with `::`. The older form, `##[`, may stand anywhere."""
    return "\n".join(f"| {line}" for line in _inert(text).splitlines())


def as_annotations(found: Verification) -> Iterator[str]:
    def annotation(level: str, title: str, message: str, file: str | None = None, line: object = None) -> str:
        place = {"file": posixpath.join(found.folder, file), "line": line} if file else {}
        given = {**place, "title": title}
        properties = (f"{key}={_inert(str(value)).translate(_IN_PROPERTY)}" for key, value in given.items() if value)
        return f"::{level} {','.join(properties)}::{_inert(message)[-_MESSAGE_LIMIT:].translate(_IN_MESSAGE)}"

    for check in found.checks:
        for test in check.failing_tests:
            lines = re.findall(rf"{re.escape(test.file)}(?::|\", line )(\d+)", test.message)
            yield annotation("error", f"{test.id} fails", test.message or "It fails.", test.file, lines and lines[-1])
        if check.problem and not check.failing_tests:
            yield annotation("error", f"{check.command} fails", check.report)
    for doubt in found.doubts:
        place = _PLACE.match(doubt)
        yield annotation("warning", "A person must look", doubt, *(place.groups() if place else ()))
    for finding in found.findings:
        level = "error" if finding["blocking"] else "notice"
        yield annotation(level, "Review", finding["in_words"], finding["file"], finding["line"])
    for fault in found.unnoticed:
        yield annotation("notice", "No test notices this fault", fault.fault, fault.file, fault.line)
    level = {"FAIL": "error", "PARTIAL": "warning"}.get(found.verdict, "notice")
    yield annotation(level, f"bus-dev verify: {found.verdict}", found.why)


def error_annotation(error: str) -> str:
    return f"::error title=bus-dev verify::{_inert(error).translate(_IN_MESSAGE)}"


def _inert(text: str) -> str:
    return plain(text).replace("##[", "## [")
