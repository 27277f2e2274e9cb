"""Checking a file against the rules for a status."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from busdev_tasks.errors import TaskError
from busdev_tasks.evidence.verdicts import verdict_problem
from busdev_tasks.files.criteria import unrun_proofs
from busdev_tasks.files.document import Document
from busdev_tasks.files.entry import Broken, Entry, canonical
from busdev_tasks.files.project import Project
from busdev_tasks.files.rules import MAX_HOURS, PASSED, PRIORITIES, RULES, Kind, Needs, known_status, required_sections
from busdev_tasks.files.store import Store
from busdev_tasks.lifecycle.facts import Facts, cached_facts, facts_of

_DECISION = r"(?i)^\W*(?:decide|choose|pick between|determine (?:whether|which|if)|should|which|what should)\b|\?$"


@dataclass(frozen=True)
class Finding:
    """Something wrong with a file. An `error` stops a transition; a `warning` fails only a strict check."""

    severity: str
    code: str
    message: str
    hint: str


@dataclass(frozen=True)
class Report:
    """A file, checked for a status."""

    id: str
    path: str
    status: str
    findings: tuple[Finding, ...]
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    def passes(self, *, strict: bool = False) -> bool:
        """Whether it has no error, nor a warning if `strict`."""
        return not any(strict or finding.severity == "error" for finding in self.findings)


class _Subject(NamedTuple):
    store: Store
    project: Project
    entry: Entry
    facts: Facts
    # None where the facts may be from the cache.
    document: Document | None = None

    def write(self, section: str) -> str:
        name = f'"{section}"' if not section.isalpha() else section
        return f"bus-dev {self.entry.kind} update {self.entry.id} --section {name} --from-file FILE"


def check(store: Store, kind: Kind, reference: str | None = None, entering: str | None = None) -> list[Report]:
    """Check the files that a reference names, or all of a kind, for a status to enter or else the one they have."""
    project, entering = store.project(), entering and known_status(kind, entering)
    if reference is None and not entering:
        entries = project.entries(kind)
        known = zip(entries, cached_facts(store, kind, entries), strict=True)
        reports = [_report(_Subject(store, project, entry, facts), None) for entry, facts in known]
        return [*reports, *map(_unreadable, project.broken(kind))]
    files: list[Entry | Broken] = [*project.entries(kind), *project.broken(kind)]
    if reference is not None:
        files = project.matches(kind, reference) or [project.find(kind, reference)]
    return [
        check_document(store, project, file, store.read(file), entering)
        if isinstance(file, Entry)
        else _unreadable(file)
        for file in files
    ]


def check_document(store: Store, project: Project, entry: Entry, document: Document, entering: str | None) -> Report:
    """Check one file. Transitions rest on this, so it uses no cache."""
    return _report(_Subject(store, project, entry, facts_of(document), document), entering)


def _unreadable(file: Broken) -> Report:
    return Report(file.id, file.path, "", (Finding("error", "unreadable", file.problem, file.hint or ""),))


def _report(subject: _Subject, entering: str | None) -> Report:
    entry = subject.entry
    status = entering or entry.status
    waived = entry.is_marker and status == "done"
    required = () if waived else required_sections(entry.kind, status, entry.template)
    missing = tuple(name for name in required if name not in subject.facts.filled_sections)
    findings = [*_structure(subject)]
    # A feature that only groups others may be active with no criteria; the rule binds its transitions.
    severity = "warning" if entry.kind == "feature" and not entering else "error"
    for name in missing:
        hint = f"bus-dev task verify {entry.id}" if name == "Testing" else subject.write(name)
        findings.append(Finding(severity, "section", f"{name} is missing or empty", hint))
    for code in () if waived else RULES[entry.kind].needs.get(status, Needs()).conditions:
        # Later work makes every verdict stale, and old files have none: these bind only the move to done.
        if entering or code not in ("verdict", "reviews"):
            findings += [Finding("error", code, *problem) for problem in _CONDITIONS[code](subject)]
    findings += _warnings(subject)
    optional = tuple(name for name in RULES[entry.kind].sections if name not in required)
    return Report(entry.id, entry.path, status, tuple(findings), required, optional, missing)


def _questions(it: _Subject) -> Iterator[tuple[str, str]]:
    for question in it.facts.open_questions:
        yield f'a question is open: "{question}"', it.write("Q&A")


def _dependencies(it: _Subject) -> Iterator[tuple[str, str]]:
    for link in it.project.unmet(it.entry):
        others = ",".join(other for other in it.entry.dependencies if other != link)
        drop = f"bus-dev task update {it.entry.id} --depends {shlex.quote(others)}"
        try:
            task = it.project.find("task", link)
            yield f"dependency {link} is {task.status}, not done", _finishing(task) if task.is_open else drop
        except TaskError as error:
            yield f"dependency {link} is not done: {error}", drop if error.usage else error.hint or ""


def _finishing(task: Entry) -> str:
    """The command that takes an open task further."""
    if task.is_marker or task.status == "blocked":
        return f"bus-dev task update {task.id} {'done' if task.is_marker else 'todo'}"
    return f"bus-dev task run {task.id}"


def _location(it: _Subject) -> Iterator[tuple[str, str]]:
    if it.facts.solution_lacks_location:
        yield "Solution names no file:line", f"bus-dev task record {it.entry.id} --solution-from-diff"


def _verdict(it: _Subject) -> Iterator[tuple[str, str]]:
    if problem := verdict_problem(it.store, it.document or it.store.read(it.entry)):
        yield problem, f"bus-dev task verify {it.entry.id}"


def _tasks(it: _Subject) -> Iterator[tuple[str, str]]:
    for task in it.project.tasks_of(it.entry):
        if task.is_open:
            yield f"task {task.id} is {task.status}", _finishing(task)
    for file in it.project.unreadable_tasks_of(it.entry):
        yield f"a task that may be open cannot be read: {file.problem}", file.hint or ""


def _reviews(it: _Subject) -> Iterator[tuple[str, str]]:
    for review, result in it.entry.review_results.items():
        if result not in PASSED:
            yield f"{review} is not recorded as pass or waived", f"bus-dev feature record {it.entry.id} {review} pass"


_CONDITIONS: dict[str, Callable[[_Subject], Iterator[tuple[str, str]]]] = {
    "questions": _questions,
    "dependencies": _dependencies,
    "location": _location,
    "verdict": _verdict,
    "tasks": _tasks,
    "reviews": _reviews,
}


def _structure(it: _Subject) -> Iterator[Finding]:
    entry, rules, by_hand = it.entry, RULES[it.entry.kind], f"edit {it.entry.path}"
    if twins := [file.path for file in it.project.matches(entry.kind, entry.id) if file.path != entry.path]:
        hint = f"bus-dev task renumber {shlex.quote(max(*twins, entry.path))}"
        yield Finding("error", "duplicate-id", f"{', '.join(twins)} has the same id", hint)
    if rules.moves and entry.status not in rules.moves:
        yield Finding("error", "status", f'the status "{entry.status}" is none of {", ".join(rules.moves)}', by_hand)
    if not entry.name:
        yield Finding("error", "name", "the front matter has no name", by_hand)
    stated = canonical(entry.kind, it.facts.stated_id)
    if entry.kind == "feature" and stated not in ("", entry.id):
        yield Finding("error", "id", f"the front matter says id {stated}, and the file's name {entry.id}", by_hand)
    if entry.dependencies and it.project.cycle_through(entry):
        yield Finding("error", "cycle", "its dependencies form a cycle that leads back to it", by_hand)
    for name, count in it.facts.repeated_sections.items():
        yield Finding("error", "duplicate-section", f"there are {count} {name} sections", by_hand)
    if entry.kind == "task" and (title := it.facts.heading_that_hides_proofs):
        problem = f'the heading "{title}" ends Acceptance Criteria, so the proofs below it would not run'
        yield Finding("error", "hidden-criteria", problem, f"{by_hand}, and make it a #### heading")
    if entry.kind == "task" and entry.is_open:
        for problem in unrun_proofs(it.store.root, it.facts.bare_proofs):
            yield Finding("error", "bare-proof", problem, f"{by_hand}, and write verify: `SCRIPT ARGS`")


def _warnings(it: _Subject) -> Iterator[Finding]:
    entry, facts, by_hand = it.entry, it.facts, f"edit {it.entry.path}"
    if entry.kind == "task" and not entry.is_marker:
        if re.search(_DECISION, entry.name):
            yield Finding("warning", "decision", "the title asks for a decision", "decide, then file the work")
        if entry.status == "done" and not facts.passed_or_forced:
            yield Finding("warning", "unverified", "it is done with no PASS verdict", f"bus-dev task verify {entry.id}")
    if hours := facts.estimate_hours:
        if not re.fullmatch(r"[0-9]+(\.[0-9]*)?", hours):
            yield Finding("warning", "estimate", f'estimate_hours "{hours}" is not a number', by_hand)
        elif float(hours) > MAX_HOURS:
            yield Finding("warning", "estimate", f"the estimate is over {MAX_HOURS} hours", "split the task")
    if entry.priority not in ("", *PRIORITIES):
        yield Finding("warning", "priority", f'the priority "{entry.priority}" is not P0 to P3', by_hand)
    for key, meant in facts.misspelt_keys.items():
        yield Finding("warning", "key", f"the key {key} is not read; {meant} is", by_hand)
    for target in _dangling(it):
        yield Finding("warning", "dangling-link", f"it links to {target}, which does not exist", by_hand)


def _dangling(it: _Subject) -> Iterator[str]:
    entry = it.entry
    parent: Kind = "feature" if entry.kind == "task" else "milestone"
    if entry.parent and not it.project.matches(parent, entry.parent):
        yield f"{parent} {entry.parent}"
    yield from (f"{entry.kind} {link}" for link in entry.dependencies if not it.project.matches(entry.kind, link))
    for target in it.facts.links:
        folders = ((it.store.root / entry.path).parent, it.store.root)
        if not any(os.path.exists(f"{folder}/{unquote(target)}") for folder in folders):  # noqa: PTH110 - never raises
            yield target
