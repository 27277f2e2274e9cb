"""Writing sections and links, and recording a task's solution and a feature's reviews."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from busdev_tasks.errors import TaskError
from busdev_tasks.evidence.verdicts import changes_of, verdict_of, verdict_problem
from busdev_tasks.files.bodies import clean_body, keeping_evidence, with_generated
from busdev_tasks.files.criteria import criteria_digest
from busdev_tasks.files.document import section_name
from busdev_tasks.files.markdown import one_line
from busdev_tasks.files.reading import within_limit
from busdev_tasks.files.rules import PASSED, REVIEWS, RULES, WRITTEN_BY_US, Kind
from busdev_tasks.files.store import Changes, Store, writing

MAX_SOLUTION_FILES, MAX_RANGES = 200, 6


def write_section(store: Store, kind: Kind, reference: str, section: str, text: str) -> list[str]:
    """Replace a section's body. Returns a warning for each heading that was stripped."""
    name = section_name(kind, section)
    if name is None or name in WRITTEN_BY_US:
        hint = f"use one of {', '.join(name for name in RULES[kind].sections if name not in WRITTEN_BY_US)}"
        problem = f"bus-dev writes the {name} section itself" if name else f'a {kind} has no section "{section}"'
        raise TaskError(problem, hint, usage=True)
    within_limit(text.encode(errors="replace"), f"the text for {name}")
    body, warnings = clean_body(kind, name, text)
    with writing(store) as writer:
        entry = writer.project.find(kind, reference)
        if kind == "feature" and name in REVIEWS.values():
            store.actor.decide(f"write a feature's {name}")
        old = store.read(entry)
        new = old.with_section(name, keeping_evidence(old.section(name), body) if name == "Testing" else body)
        if entry.status != "backlog" and criteria_digest(new) != criteria_digest(old):
            signed = store.actor.decide(f"change the criteria of a {kind} that is past backlog")
            new = writer.noted(new, "criteria changed", signed)
        if new.text != old.text:
            writer.save(entry, new)
    return warnings


def relink(
    store: Store, kind: Kind, reference: str, *, parent: str | None = None, depends: Sequence[str] | None = None
) -> None:
    """Replace a task's feature or a feature's milestone, and its dependencies. None keeps them; empty removes them."""
    owner: Kind = "feature" if kind == "task" else "milestone"
    with writing(store) as writer:
        project = writer.project
        entry = project.find(kind, reference)
        parent = entry.parent if parent is None else parent and project.find(owner, parent).id
        links = [*entry.dependencies] if depends is None else project.ids(kind, depends)
        if depends and entry.id in project.needed_by(replace(entry, dependencies=links)):
            hint = f"leave out the one that leads back to {entry.id}"
            raise TaskError(f"{kind} {entry.id} would depend on itself, in a cycle", hint, usage=True)
        # Either would open a gate: that of the task's start, or that of the feature's end.
        loosens = entry.parent not in ("", parent) or not set(entry.dependencies) <= set(links)
        signed = store.actor.decide(f"take a dependency or a {owner} from a {kind}") if loosens else ""
        new = old = store.read(entry)
        if parent != entry.parent:
            new = new.with_fields(**{"feature_id" if kind == "task" else owner: parent or None})
            new = writer.noted(new, f"{owner}: {parent or 'none'}", signed)
        if links != [*entry.dependencies]:
            new = new.with_fields(dependencies=links or None)
            new = writer.noted(new, f"depends on: {', '.join(links) or 'nothing'}", signed)
        if new is not old:
            writer.save(entry, new)


def record_solution(store: Store, task: str) -> None:
    """List the files and lines changed since the task entered wip under Solution, beside what is written there."""
    entry = store.project().find("task", task)
    changes = changes_of(store, store.read(entry))
    hint = f"bus-dev task update {entry.id} --section Solution --from-file FILE"
    if changes is None:
        raise TaskError(f"the commit at which task {entry.id} began is not in this repository", hint)
    lines = _change_map(changes)
    with writing(store) as writer:
        entry = writer.project.find("task", entry.id)
        old = store.read(entry)
        if not lines and not old.content("Solution"):
            raise TaskError(f"no file has changed since task {entry.id} began", f"do the work first, or run `{hint}`")
        if lines and (new := with_generated(old, "Solution", "\n".join(lines))).text != old.text:
            writer.save(entry, new)


def record_verdict(store: Store, task: str) -> None:
    """Note in History what a task's verdict is, and whether it still holds."""
    with writing(store) as writer:
        entry = writer.project.find("task", task)
        document = store.read(entry)
        if not verdict_of(document):
            raise TaskError(f"task {entry.id} has no verdict to record", f"bus-dev task verify {entry.id}")
        event = verdict_problem(store, document) or "the verdict is PASS"
        if event not in document.section("History").rpartition("\n")[2]:
            writer.save(entry, writer.noted(document, event))


def record_review(store: Store, feature: str, review: str, result: str, text: str = "") -> list[str]:
    """Record a feature's review, audit or qa as pass, fail or waived. Returns warnings, as `write_section` does."""
    review, result = review.casefold(), result.casefold()
    if review not in REVIEWS or result not in (*PASSED, "fail"):
        hint = "run `bus-dev feature record ID review|audit|qa pass|fail|waived`"
        raise TaskError(f'cannot record "{review}" as "{result}"', hint, usage=True)
    signed, name = store.actor.decide(f"record or waive a feature's {review}"), REVIEWS[review]
    within_limit(text.encode(errors="replace"), f"the text for {name}")
    body, warnings = clean_body("feature", name, text)
    with writing(store) as writer:
        entry = writer.project.find("feature", feature)
        old = store.read(entry)
        repeated = entry.review_results[review] == result
        if entry.status != "verifying" and not (repeated and entry.status == "done"):
            hint = f"bus-dev feature update {entry.id} verifying"
            raise TaskError(f"feature {entry.id} is {entry.status}, and reviews are recorded while verifying", hint)
        new = old.with_section(name, body) if body else old
        if not repeated:
            new = new if body else new.with_line(name, f"- Recorded as {result}.")
            failures = {"failed_reviews": entry.failed_reviews + 1} if result == "fail" else {}
            new = writer.noted(new.with_fields(**{review: result}, **failures), f"{review}: {result}", signed)
        if new.text != old.text:
            writer.save(entry, new)
    return warnings


def _change_map(changes: Changes) -> list[str]:
    notes = {path: f":{number}`" for path, number in changes.first_lines.items()}
    notes |= dict.fromkeys(changes.deleted, ":1` (deleted)")
    added: defaultdict[str, array[int]] = defaultdict(lambda: array("L"))  # A list takes five times the memory.
    for path, number, _ in changes.added:
        added[path].append(number)
    for path, numbers in added.items():
        places = enumerate(sorted(numbers))
        runs = [[n for _, n in run] for _, run in groupby(places, key=lambda pair: pair[1] - pair[0])]
        ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
        notes[path] = f":{','.join(ranges[:MAX_RANGES])}`" + (" and more" if len(ranges) > MAX_RANGES else "")
    lines = [f"- `{one_line(path)}{note}" for path, note in sorted(notes.items())]
    extra = len(lines) - MAX_SOLUTION_FILES
    return lines if extra <= 0 else [*lines[:MAX_SOLUTION_FILES], f"- and {extra} more files"]
