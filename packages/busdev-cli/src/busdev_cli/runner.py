"""The one way that steps run: validated first, then under the lock, in order, and recorded."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from busdev_cli.errors import Paused, exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.module import MODULE_ROOT, Module, find_module, require_module
from busdev_cli.preflight import prepare, report_passed
from busdev_cli.services.agent import is_outage
from busdev_cli.services.checks import project_of
from busdev_cli.services.claims import claim_of
from busdev_cli.services.definitions import catalog
from busdev_cli.services.locking import locked
from busdev_cli.services.recovery import recover
from busdev_cli.services.summary import summary
from busdev_cli.services.uncovered import refuse_uncovered
from busdev_cli.settings.project import Project
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.pruning import prune, size_of
from busdev_cli.state.run import Run, RunningStep, Shared
from busdev_cli.steps import implementation
from busdev_cli.steps.context import Setback, StepContext
from busdev_cli.streams import Tail
from busdev_cli.text import plain
from busdev_gitops import clean_environment
from busdev_tokens import Step


def run_tokens(inv: Invocation, tokens: Sequence[str], commands: Sequence[str] = ()) -> int:
    """`bus-dev TOKEN...`. The names of `commands` are for hints."""
    tokens = [token for token in tokens if token != "--"]
    if (module := find_module(inv)) is None:
        # A mistyped command is the likelier mistake, so it is named first.
        catalog(inv, None).expand(tokens, also_suggest=commands)
        module = require_module(inv)
    steps = prepare(inv, module, tokens, commands)
    if inv.options.check:
        report_passed(inv, f": {' '.join(step.name for step in steps)}")
        return 0
    with open_run(inv, module, " ".join(tokens)) as run:
        run_steps(run, steps)
    return 0


def run_steps(run: Run, steps: Sequence[Step], setback: Setback | None = None) -> None:
    """Run steps until one fails. Each is told of `setback`."""
    for token in steps:
        with open_step(run, token.name, builtin=token.kind == "operation", setback=setback) as step:
            claim = claim_of(run)
            stages = token.kind == "operation" and token.name in (("stage", "commit") if claim else ("stage",))
            if stages:
                refuse_uncovered(run)
            if claim and stages:
                from busdev_cli.steps import claimed

                (claimed.stage if token.name == "stage" else claimed.commit)(step, claim)
            else:
                implementation(token).run(step)


def try_steps(run: Run, steps: Sequence[Step], setback: Setback | None = None) -> Setback | None:
    """As `run_steps`, but a failure is reported and given back with the end of its output."""
    for token in steps:
        tail = Tail()
        inv = replace(run.inv, stdout=tail.tee(run.inv.stdout), stderr=tail.tee(run.inv.stderr))
        try:
            run_steps(replace(run, inv=inv), [token], setback)
        except Exception as error:
            if inv.cancel() or isinstance(error, Paused) or (code := exit_code(error)) is None:
                raise
            inv.error(error)
            return Setback(token.name, code, plain(tail.text))
    return None


@contextmanager
def open_step(run: Run, name: str, *, builtin: bool = True, setback: Setback | None = None) -> Iterator[StepContext]:
    """Record what happens inside as one step."""
    run.inv.cancel.check()
    within = run.inv.within
    started = run.inv.clock.now().timestamp()
    row = run.ledger.insert("steps", run=run.id, name=name, started_at=started, task=within and within.task)
    step = StepContext(RunningStep(run, row, name, builtin), setback)
    outcome, detail = "ok", None
    try:
        with step.stack:
            yield step
    except BaseException as error:
        outcome, detail = (
            "cancelled" if run.inv.cancel() else "paused" if isinstance(error, Paused) else "failed",
            str(error),
        )
        if within and is_outage(error):
            within.session.outage = detail
        raise
    finally:
        run.ledger.update("steps", row, outcome=outcome, detail=detail, ended_at=run.inv.clock.now().timestamp())


@contextmanager
def open_run(
    inv: Invocation, module: Module, title: str, *, resume: int | None = None, lock: bool = True, settings: bool = True
) -> Iterator[Run]:
    """Hold the module's lock, and record what happens inside as one run, or as more of the run `resume`.

    A run that works in worktrees needs no `lock` here. One that starts no agent needs no `settings`.
    """
    repo = module.repository
    with ExitStack() as stack:
        inv, joined = stack.enter_context(locked(inv, repo or module.root, title)) if lock else (inv, False)
        # Read under the lock: the run that we waited for may have had an agent's edit to put back.
        project = project_of(inv, module) if settings else Project()
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bus-dev-")))
        # In Codex's sandbox the git directory is read-only; the run that we joined records the step.
        recorded = repo is not None and (not joined or os.access(repo.common_dir, os.W_OK))
        ledger = Ledger.of(repo) if repo and recorded else Ledger(scratch / "record")
        (scratch / "reference").mkdir()
        inv = inv.with_env(**{MODULE_ROOT: str(module.root)})
        if repo:
            # A git hook may call bus-dev, which then needs the token to join our lock.
            module = replace(module, repository=replace(repo, env=clean_environment(inv.env)))
        if inv.within and inv.within.root == module.root:
            shared = Shared(exhausted=inv.within.session.exhausted)
            yield Run(inv, module, project, ledger, inv.within.session.run, scratch / "reference", shared)
            return
        if repo and not joined:
            recover(inv, ledger, repo.root)
        run = Run(inv, module, project, ledger, begin_run(inv, ledger, module, title, resume), scratch / "reference")
        try:
            yield run
        except BaseException as error:
            run.shared.exit_code = 128 + inv.cancel.signal if inv.cancel.signal else exit_code(error) or 1
            raise
        finally:
            _end(run, recorded)


def begin_run(inv: Invocation, ledger: Ledger, module: Module, title: str, resume: int | None) -> int:
    """Record a run, or that `resume` goes on, as this process's."""
    from busdev_agentbridge import ProcessRef

    me = ProcessRef.of(os.getpid())
    running = {"status": "running", "pid": me.pid, "pid_started": me.started, "ended_at": None, "exit_code": None}
    if resume is not None:
        ledger.update("runs", resume, **running)
        return resume
    tree = module.repository.root if module.repository else module.root
    where = {"module": module.name, "root": module.root, "tree": tree}
    return ledger.insert("runs", command=title, started_at=inv.clock.now().timestamp(), **where, **running)


def _end(run: Run, recorded: bool) -> None:
    code, ledger = run.shared.exit_code, run.ledger
    status = "cancelled" if run.inv.cancel() else "paused" if run.shared.paused else "failed" if code else "ok"
    ended = {"ended_at": run.inv.clock.now().timestamp(), "bytes": size_of(ledger, run.id)}
    ledger.update("runs", run.id, status=status, exit_code=code, **ended)
    if ended["bytes"]:
        prune(ledger)
    for row in ledger.runs(id=run.id):  # None, if an agent deleted the record.
        run.inv.note(summary(ledger, row, numbered=recorded))
