"""Changes of status."""

from busdev_tasks.errors import TaskError
from busdev_tasks.evidence.verdicts import NO_COMMIT
from busdev_tasks.evidence.weighing import EXEMPT_TAGS
from busdev_tasks.files.document import Document
from busdev_tasks.files.entry import Entry
from busdev_tasks.files.markdown import one_line
from busdev_tasks.files.rules import CLOSED, IMPLIED, REVIEWS, RULES, Kind, known_status
from busdev_tasks.files.store import Store, Writer, writing
from busdev_tasks.lifecycle.findings import check_document


def transition(store: Store, kind: Kind, reference: str, status: str, *, force_reason: str | None = None) -> bool:
    """Move a task or feature, if the rules allow; False if it is there already. A reason waives the verdict only."""
    status = known_status(kind, status)
    reason = one_line(force_reason or "")
    if force_reason is not None and (not reason or (kind, status) != ("task", "done")):
        hint = "run `bus-dev task update ID done --force-done --reason TEXT`"
        raise TaskError("only a task's move to done can be forced, and it needs a reason", hint, usage=True)
    with writing(store) as writer:
        entry = writer.project.find(kind, reference)
        if entry.status == status:
            return False
        signed = _signature(store, entry, status, forced=bool(reason))
        document = store.read(entry)
        _require_move(entry, status)
        _require_needs(writer, entry, document, status, forced=bool(reason))
        document = document.with_fields(status=status, **_side_effects(store, entry, document, status, reason))
        event = f"{entry.status} → {status}" + (f", forced: {reason}" if reason else "")
        writer.save(entry, writer.noted(document, event, signed))
    return True


def withdraw(store: Store, task: str, reason: str) -> None:
    """Take a done task back to testing, because its commit failed or is not what was verified."""
    with writing(store) as writer:
        entry = writer.project.find("task", task)
        if entry.status == "done":
            document = store.read(entry).with_fields(status="testing", done_forced=None, done_reason=None)
            writer.save(entry, writer.noted(document, f"done → testing, {reason}"))


def _signature(store: Store, entry: Entry, status: str, *, forced: bool) -> str:
    decisions = {
        "force a task to done": forced,
        "close a skip:autonomous marker": entry.is_marker and status in CLOSED,
        f"cancel a {entry.kind}": status == "cancelled",
        "move a feature back to backlog, where its criteria can change": status == "backlog" and entry.kind != "task",
    }
    return next((store.actor.decide(what) for what, applies in decisions.items() if applies), "")


def _require_move(entry: Entry, status: str) -> None:
    moves = RULES[entry.kind].moves
    if status in moves.get(entry.status, ()) or (entry.is_marker and entry.is_open and status == "done"):
        return
    if entry.status not in moves:
        hint = f"set its status to one of {', '.join(moves)} in {entry.path}"
    elif way := _way(entry, status):
        hint = f"it gets there through {', '.join(way)}: `bus-dev {entry.kind} update {entry.id} {way[0]}`"
    elif onward := moves[entry.status]:
        hint = f"nothing leads back to {status}; it can go to {', '.join(onward)}"
    else:
        hint = f"{entry.status} is final; create a new {entry.kind}"
    raise TaskError(f"{entry.kind} {entry.id} cannot go from {entry.status or 'no status'} to {status}", hint)


def _way(entry: Entry, goal: str) -> list[str]:
    """The statuses in between on the shortest way to a goal; empty if there is none."""
    ways: dict[str, list[str]] = {entry.status: []}
    queue = [entry.status]
    for status in queue:
        for onward in RULES[entry.kind].moves[status]:
            if onward not in ways:
                ways[onward] = [*ways[status], onward]
                queue.append(onward)
    return ways.get(goal, [])[:-1]


def _require_needs(writer: Writer, entry: Entry, document: Document, status: str, *, forced: bool) -> None:
    gates = [IMPLIED[status], status] if entry.status == "blocked" and status in IMPLIED else [status]
    errors = [
        finding
        for gate in gates
        if gate in RULES[entry.kind].needs
        for finding in check_document(writer.store, writer.project, entry, document, gate).findings
        if finding.severity == "error" and not (forced and finding.code == "verdict")
    ]
    if errors:
        problems = "; ".join(dict.fromkeys(error.message for error in errors))
        hints = "; ".join(dict.fromkeys(error.hint for error in errors if error.hint))
        raise TaskError(f"{entry.kind} {entry.id} cannot enter {status}: {problems}", hints)


def _side_effects(store: Store, entry: Entry, document: Document, status: str, reason: str) -> dict[str, object]:
    if entry.kind == "feature":
        return dict.fromkeys(REVIEWS) if status in ("active", "backlog") else {}
    if reason:
        return {"done_forced": True, "done_reason": reason}
    fields: dict[str, object] = {"done_forced": None, "done_reason": None} if entry.status == "done" else {}
    # The first base stays, so that a trip through blocked or testing cannot hide a suppression that was committed.
    if status in ("wip", "testing") and (entry.status == "done" or not document.fields.get("base_commit")):
        fields["base_commit"] = store.repository.head() or NO_COMMIT
        # A tag that is added later excuses nothing.
        fields["tags_at_start"] = [tag for tag in entry.tags if tag.casefold() in EXEMPT_TAGS] or None
    return fields


def move_start(store: Store, task: str, old: str, new: str) -> None:
    """Measure a task that began at the commit `old` from `new`, once its worktree has moved there."""
    with writing(store) as writer:
        entry = writer.project.find("task", task)
        document = store.read(entry)
        if document.fields.get("base_commit") == old:
            writer.save(entry, document.with_fields(base_commit=new))
