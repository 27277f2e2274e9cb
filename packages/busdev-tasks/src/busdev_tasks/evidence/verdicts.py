"""Running a task's exam, and whether its verdict still holds.

The verdict is in the front matter, which no command lets a caller write. The Testing section only shows the evidence.
"""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from busdev_tasks.errors import TaskError
from busdev_tasks.evidence.suppressions import doubts_about, short_key
from busdev_tasks.evidence.weighing import Evidence
from busdev_tasks.files.bodies import generated, with_generated
from busdev_tasks.files.criteria import bare_proofs, criteria_digest, criteria_of, unrun_proofs
from busdev_tasks.files.document import Document
from busdev_tasks.files.markdown import one_line, printable
from busdev_tasks.files.reading import text_of, texts_of
from busdev_tasks.files.store import Changes, Store, writing

NO_COMMIT = "none"
TAIL_LINES, TAIL_WIDTH = 20, 200


@dataclass(frozen=True)
class Outcome:
    """One command that was run. `exit_code` is None if it did not start or end; `output` then ends in the cause."""

    command: str
    exit_code: int | None
    output: str


@dataclass(frozen=True)
class Verdict:
    """PASS, PARTIAL or FAIL, why it is not PASS, and what was run."""

    result: str
    reasons: tuple[str, ...]
    outcomes: tuple[Outcome, ...]
    evidence: Evidence | None = None


Run = Callable[[list[str]], tuple[int | None, str]]


def verify(
    store: Store,
    task: str,
    checks: Sequence[str],
    run: Run,
    *,
    allow_suppressions: bool = False,
    weigh: Callable[[Document], Evidence] | None = None,
    known: Mapping[str, Sequence[str]] = MappingProxyType({}),
) -> Verdict:
    """Run the checks and every proof through `run`, which gives an exit code and output, and record the verdict.

    If all pass, `weigh` is asked for the task's evidence, which is recorded too. A command that `run` enters in
    `known` has only those failures, which it had before the task too. They make the verdict PARTIAL.
    """
    signed = store.actor.decide("allow suppressions") if allow_suppressions else ""
    entry = store.project().find("task", task)
    if entry.status == "cancelled":
        raise TaskError(f"task {entry.id} is cancelled, so it takes no verdict", "create a new task")
    if entry.is_marker:
        raise TaskError(f"task {entry.id} is a marker, so it takes no verdict", f"bus-dev task update {entry.id} done")
    document = store.read(entry)
    criteria = criteria_of(document)
    outcomes, tree, settled = _run_on_one_tree(store, list(dict.fromkeys([*checks, *proofs_of(document)])), run, known)
    failures = [f"`{outcome.command}` {_ending(outcome)}" for outcome in outcomes if _fails(outcome, known)]
    evidence = weigh(document) if weigh and not failures else None

    doubts = [f'"{c.text[:120]}" has no proof (verify: `SCRIPT ARGS`, in backticks)' for c in criteria if not c.proofs]
    doubts += unrun_proofs(store.root, bare_proofs(document))
    doubts += [] if criteria else ["the task has no acceptance criteria"]
    doubts += [] if settled else ["the files changed while the commands ran, twice; have git ignore what they write"]
    allowed = texts_of(document.fields.get("allowed_suppressions"))
    found = _suppressions(store, document, evidence) | _known_failures(known)
    new = {key: text for key, text in found.items() if key not in allowed}
    doubts += [] if signed else [f"{text} (a person may pass --allow-suppressions)" for text in new.values()]
    result = "FAIL" if failures else "PARTIAL" if doubts else "PASS"
    verdict = Verdict(result, tuple(map(one_line, failures + doubts)), outcomes, evidence)
    stamp = {"result": result, "tree": tree, "criteria": criteria_digest(document)}
    stamp |= {"evidence": evidence.level} if evidence else {}

    with writing(store) as writer:
        entry = writer.project.find("task", entry.id)
        document = store.read(entry)  # It may have been written while the commands ran.
        if signed and new:
            document = document.with_fields(allowed_suppressions=[*allowed, *new])
            for text in new.values():
                document = writer.noted(document, f"allowed: {text}", signed)
        elif result == "PASS" and document.fields.get("verdict") == stamp and generated(document.section("Testing")):
            return verdict  # Saying the same again would only dirty a committed file.
        document = with_generated(document, "Testing", _testing_section(verdict, store.now()))
        writer.save(entry, document.with_fields(verdict=stamp))
    return verdict


def verdict_of(document: Document) -> str:
    """The recorded result, fresh or not; empty if there is none."""
    stamp = document.fields.get("verdict")
    return text_of(stamp.get("result")) if isinstance(stamp, dict) else ""


def evidence_of(document: Document) -> str:
    """The evidence recorded with the verdict, "proven" or "checked"; empty if there is none."""
    stamp = document.fields.get("verdict")
    return text_of(stamp.get("evidence")) if isinstance(stamp, dict) else ""


def proofs_of(document: Document) -> list[str]:
    """The commands that the criteria name, each once."""
    return list(dict.fromkeys(proof for criterion in criteria_of(document) for proof in criterion.proofs))


def start_of(store: Store, document: Document) -> str:
    """The commit at which the task entered wip, or the present one if it never did; empty before the first."""
    base = text_of(document.fields.get("base_commit")) or store.repository.head()
    return "" if base == NO_COMMIT else base


def standing_evidence(document: Document) -> str:
    """The recorded evidence, or "outdated" if the criteria have changed since."""
    stamp = document.fields.get("verdict")
    is_outdated = isinstance(stamp, dict) and stamp.get("criteria") != criteria_digest(document)
    return "outdated" if is_outdated else evidence_of(document)


def verdict_problem(store: Store, document: Document) -> str | None:
    """Why a task has no fresh PASS; None if it has one."""
    result = verdict_of(document)
    if result != "PASS":
        return f"the verdict is {result}, not PASS" if result else "there is no verdict"
    if standing_evidence(document) == "outdated":
        return "the verdict is stale, since the criteria changed"
    if document.fields["verdict"].get("tree") != store.repository.fingerprint():
        return "the verdict is stale, since the files changed"
    return None


def changes_of(store: Store, document: Document) -> Changes | None:
    """The changes since the task entered wip, or the uncommitted ones if it never did."""
    return store.repository.changes(start_of(store, document))


def _suppressions(store: Store, document: Document, evidence: Evidence | None) -> dict[str, str]:
    if (changes := changes_of(store, document)) is not None:
        return doubts_about(changes, evidence)
    base = text_of(document.fields.get("base_commit"))
    text = f"commit {base[:12]}, where the task began, is not here, so new suppressions cannot be found"
    return {short_key(base): text}


def _known_failures(known: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A script that stops early may hide more, so they need a person's word."""
    if not (names := sorted({name for own in known.values() for name in own})):
        return {}
    more = f" and {len(names) - 5} more" if names[5:] else ""
    return {short_key("\n".join(names)): f"these failed before the task too: {', '.join(names[:5])}{more}"}


def _fails(outcome: Outcome, known: Mapping[str, Sequence[str]]) -> bool:
    return outcome.exit_code != 0 and not known.get(outcome.command)


def _run_on_one_tree(
    store: Store, commands: list[str], run: Run, known: Mapping[str, Sequence[str]]
) -> tuple[tuple[Outcome, ...], str, bool]:
    """The outcomes, the tree that they are about, and whether it held still. A first run may format or generate."""
    after = store.repository.fingerprint()
    for _ in range(2):
        before = after
        outcomes = tuple(_run(command, run) for command in commands)
        after = store.repository.fingerprint()
        if before == after or any(_fails(outcome, known) for outcome in outcomes):
            return outcomes, before, True
    return outcomes, before, False


def _run(command: str, run: Run) -> Outcome:
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        return Outcome(command, None, f"cannot split the command: {str(error).lower()}")
    code, output = run(arguments) if arguments else (None, "the command is empty")
    lines = output.rstrip().lstrip("\n").splitlines()[-TAIL_LINES:]
    return Outcome(command, code, "\n".join(printable(line)[:TAIL_WIDTH].rstrip() for line in lines))


def _ending(outcome: Outcome) -> str:
    if outcome.exit_code is not None:
        return f"exited {outcome.exit_code}"
    return "did not run to an end" + "".join(f" ({cause})" for cause in outcome.output.splitlines()[-1:])


def _testing_section(verdict: Verdict, now: str) -> str:
    lines = [f"Verdict: **{verdict.result}** at {now}", ""]
    if verdict.evidence:
        lines += [f"Evidence: **{verdict.evidence.level}**: {verdict.evidence.summary}", ""]
    lines += [f"- {reason}" for reason in verdict.reasons] + ([""] if verdict.reasons else [])
    log = []
    for outcome in verdict.outcomes:
        log += [f"$ {one_line(outcome.command)}", *(f"  {line}".rstrip() for line in outcome.output.splitlines())]
        log += [f"[{_ending(outcome)}]"]
    fence = "`" * (max(map(len, re.findall(r"`+", "\n".join([*log, "``"])))) + 1)
    return "\n".join([*lines, f"{fence}text", *log, fence] if log else lines).rstrip()
