"""A verification for people: as plain text, and as Markdown for a pull request."""

from __future__ import annotations

import re

from busdev_runner import listed, one_line, plain, plural
from busdev_workflows.verifying.model import Verification

_LINE_LIMIT = 2500
_REPORT_LIMIT = 20_000


def as_text(found: Verification) -> str:
    if found.run is None:
        return found.why
    lines = [plain(check.report) + "\n" for check in found.checks if check.report]
    for label, items in _rows(found).items():
        lines += [f"{label if number == 0 else '':<10}{item}" for number, item in enumerate(items)]
    return "\n".join([*lines, f"{'Verdict':<10}{found.verdict}: {one_line(found.why, _LINE_LIMIT)}"])


def as_markdown(found: Verification) -> str:
    """Tests, paths and findings are other people's text. As code they become no link, mention, HTML or command."""
    lines = [f"### bus-dev verify: {found.verdict}", "", _code(one_line(found.why, _LINE_LIMIT)), ""]
    for label, items in _rows(found).items() if found.run else ():
        if len(items) == 1:
            lines.append(f"- **{label}:** {_code(items[0])}")
        else:
            lines += [f"- **{label}:**", *(f"  - {_code(item)}" for item in items)]
    for check in found.checks:
        if report := plain(check.report)[:_REPORT_LIMIT]:
            fence = _backticks(report, 3)
            lines += ["", f"{fence}text", report, fence]
    return "\n".join(lines).rstrip()


def _rows(found: Verification) -> dict[str, list[str]]:
    rows = {
        "Change": [found.compared],
        "Note": list(found.notes),
        "Checks": [f"{check.command}: {check.tally}" for check in found.checks] or ["none ran"],
        "Known": [listed(found.known_failures, 3)] if found.known_failures else [],
        "Evidence": [_evidence(found)] if found.evidence else [],
        "Doubts": list(found.doubts),
        "Mutants": _mutants(found),
        "Review": [line for finding in found.findings for line in _finding(finding["in_words"], finding["test_copy"])],
    }
    return {label: [one_line(item, _LINE_LIMIT) for item in items] for label, items in rows.items() if items}


def _evidence(found: Verification) -> str:
    if found.proving_tests:
        return f"proven by {listed(found.proving_tests, 3)}"
    return f"{found.evidence}: {found.evidence_summary}"


def _mutants(found: Verification) -> list[str]:
    if found.mutants_run is None:
        return []
    if not found.mutants_run:
        return ["none could be run: that takes new lines in a known language, and a report of each test"]
    count = f"the tests notice {found.mutants_run - len(found.unnoticed)} of {plural(found.mutants_run, 'fault')}"
    return [count, *(f"{one.file}:{one.line}: not noticed: {one.fault}" for one in found.unnoticed)]


def _finding(words: str, test_copy: str | None) -> list[str]:
    return [words, f"its test is kept in {test_copy}"] if test_copy else [words]


def _code(text: str) -> str:
    ticks = _backticks(text, 1)
    return f"{ticks} {text} {ticks}"


def _backticks(text: str, least: int) -> str:
    """More than `text` has in a row."""
    return "`" * max([least, *(len(row) + 1 for row in re.findall("`+", text))])
