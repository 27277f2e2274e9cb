"""Gets one prompt answered: in a session or afresh, past short outages, and by the next executor if need be."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

import busdev_agentbridge as bridge
import busdev_prompts as prompts
from busdev_gitops import uncached
from busdev_runner.agents.attempt import Attempts, Job
from busdev_runner.agents.budget import Allowance
from busdev_runner.agents.executors import missing, model_of, select
from busdev_runner.agents.sessions import Sessions, Turn
from busdev_runner.errors import Failure, Outage
from busdev_runner.ledger.ledger import COOLDOWN
from busdev_runner.settings.project import FILE
from busdev_runner.settings.values import seconds
from busdev_runner.step import StepContext
from busdev_runner.workspace import Run

_CAUSES = {
    "quota": ("{who} is out of quota or rate-limited", f"try later, pass --wait, or list `executors` in {FILE}"),
    "login": ("{who} is not logged in, or its key was refused", "run {program} once and log in, or check its key"),
    "network": ("{who} could not reach its service", "check the network, then run again"),
    "overloaded": ("{who}'s service is overloaded or down", "try again in a few minutes"),
    "timeout": ("{who} timed out", "allow more time with --timeout, or `bus-dev set timeout`"),
    "context": ("{who} ran out of context", "ask for less at a time, or choose a model with a larger context"),
    "other": ("{who} failed", "{output}"),
}
# These say nothing of the work, so unattended runs give the executor a cooldown and blame no task.
OUTAGES = ("quota", "login", "network", "overloaded")
# The waits before the same executor is tried again, unless this variable lists others. A crash gets only the first.
_BACKOFF, _DEFAULT_BACKOFF = "BUS_DEV_BACKOFF", "2s,8s,30s"
_OVERLOAD_COOLDOWN = timedelta(minutes=5)


def run_job(step: StepContext, job: Job, changed: Callable[[], list[str]] = list) -> bridge.Outcome:
    """The outcome of the attempt that succeeded. `changed` gives the files that the step has changed so far."""
    run, workspace = step.run, step.workspace
    settings = step.settings()
    first, selection = select(workspace, settings)
    for warning in selection.warnings:
        run.warn_once(warning)
    workspace.debug(f"{step.name}: {first.name} was chosen by {selection.source}")
    executor = first
    if first.name in _cooling_down(run):
        executor = _next_executor(run, first, set()) or _after_waiting(step, first, None)
        if executor != first:
            workspace.note(f"{step.name}: {first.name} is in a cooldown, so {executor.name} takes its place")
    tried: set[str] = set()
    attempts = Attempts(step, job, settings, Sessions(step, job.conversation), Allowance(run))
    while True:
        # A model that the user named for one runtime means nothing to another.
        model = model_of(workspace, first, settings).value if executor == first else executor.model or "auto"
        retries = _Retries(attempts, executor, _waits(step))
        while True:
            turn = _turn(attempts, executor, changed)
            with uncached():
                outcome = attempts.run(executor, model, turn)
            if not retries.another_follows(turn, outcome):
                break
        if outcome.cause is None:
            if executor.name in run.ledger.facts(COOLDOWN):
                run.ledger.forget(COOLDOWN, executor.name)
            return outcome
        if outcome.cause == "budget":
            raise attempts.allowance.stop(step.name)
        failure = _failure(step, executor, outcome)
        # A runtime that finds no key at all may fail in words that are not known as a login error.
        may_lack_key = outcome.cause == "login" or (outcome.cause == "other" and not outcome.usage.tokens)
        if may_lack_key and attempts.secrets and attempts.secrets.withheld:
            workspace.warn_once(*attempts.secrets.advice(executor.name))
        if outcome.cause not in (OUTAGES if workspace.host.unattended else ("quota",)):
            raise failure
        if outcome.cause == "overloaded":
            outcome = replace(outcome, resets_at=workspace.now() + _OVERLOAD_COOLDOWN)
        run.ledger.remember(COOLDOWN, executor.name, bridge.rest_until(outcome, workspace.now()).timestamp())
        run.exhausted.add(executor.name)
        tried.add(executor.name)
        if successor := _next_executor(run, executor, tried):
            names = {"quota": "resource-exhaustion", "overloaded": "an overload"}
            cause = names.get(str(outcome.cause), f"a {outcome.cause} error")
            who = f"{executor.name} (tier {executor.tier})"
            workspace.note(f"Escalating: {who} failed with {cause}; retrying on {successor.name}")
        elif outcome.cause != "quota":
            raise failure
        else:
            successor, tried = _after_waiting(step, first, failure), set()
        executor = successor


def _turn(attempts: Attempts, executor: bridge.Executor, changed: Callable[[], list[str]]) -> Turn:
    if turn := attempts.sessions.turn_for(executor):
        if turn.session:
            attempts.step.debug(f"{attempts.step.name}: going on in session {turn.session}")
        return turn
    job = attempts.job
    earlier = job.conversation.half_done if job.conversation else ()
    handoff = prompts.handoff(sorted({*earlier, *(changed() if attempts.made else ())}))
    return Turn(f"{job.prompt.rstrip()}\n\n{handoff}" if handoff else job.prompt, None, bridge.Usage())


@dataclass
class _Retries:
    """Decides whether the same executor is tried again, and waits before that."""

    attempts: Attempts
    executor: bridge.Executor
    waits: list[float]
    has_crashed: bool = False
    has_overflowed: bool = False

    def another_follows(self, turn: Turn, outcome: bridge.Outcome) -> bool:
        step = self.attempts.step
        step.cancel.check()
        if outcome.cause == "lost":
            step.note(f"{step.name}: its session cannot go on ({outcome.detail}), so a fresh agent takes over")
            return True
        # With nothing used, its share cannot be why it stopped.
        has_used = outcome.usage.tokens or outcome.usage.cost_usd
        # A prompt that does not fit by itself would not fit in a fresh session either.
        if outcome.cause == "context" and (turn.session or has_used) and not (self.has_overflowed or outcome.timed_out):
            self.has_overflowed = True
            step.note(f"{step.name}: {self.executor.name} ran out of context, so a fresh agent takes over")
            return True
        if outcome.cause == "budget" and has_used and self.attempts.allowance.has_room():
            step.debug(f"{step.name}: it has used its share of the budget, and gets another")
            return True
        passing = outcome.cause in ("overloaded", "network") and not outcome.timed_out
        if not self.waits or not (passing or (outcome.crashed and not self.has_crashed)):
            return False
        self.has_crashed |= outcome.crashed
        step.note(f"{_failure(step, self.executor, outcome)}; trying again in {self.waits[0]:g}s")
        step.host.clock.sleep(self.waits.pop(0), step.cancel)
        return True


def _waits(step: StepContext) -> list[float]:
    listed = (step.workspace.env.get(_BACKOFF, "").strip() or _DEFAULT_BACKOFF).lower()
    return [] if listed == "none" else [seconds(wait, _BACKOFF) for wait in listed.replace(",", " ").split()]


def _cooling_down(run: Run) -> set[str]:
    """A cooldown does not hold back a command that a person typed, unless that very command met the limit."""
    cooldowns = set(run.ledger.cooldowns(run.now()))
    return cooldowns if run.host.unattended else cooldowns & run.exhausted


def _next_executor(run: Run, failed: bridge.Executor, tried: set[str]) -> bridge.Executor | None:
    executors = run.workspace.settings.executors
    unavailable = {*tried, *run.ledger.cooldowns(run.now()), *missing(run.workspace, executors)}
    return bridge.next_executor(executors, failed, unavailable)


def _after_waiting(step: StepContext, first: bridge.Executor, failure: Failure | None) -> bridge.Executor:
    """With --wait, sleep until the earliest reset and give that executor."""
    workspace, executors = step.workspace, step.workspace.settings.executors
    now = workspace.now()
    cooldowns, absent = step.run.ledger.cooldowns(now), missing(workspace, executors)
    tiers = bridge.TIERS[bridge.TIERS.index(first.tier) :]
    eligible = [first, *(one for one in executors if one.tier in tiers and one.name not in absent)]
    earliest = min(eligible, key=lambda one: cooldowns.get(one.name, now))
    end = cooldowns.get(earliest.name, now)
    until = f"{earliest.name} is in a cooldown until {end:%Y-%m-%d %H:%M}"
    if not workspace.options.wait:
        if failure is None:
            raise Outage(f"{step.name}: no executor is ready: {until}", _CAUSES["quota"][1])
        workspace.note(until)
        raise failure
    workspace.note(f"{until}; waiting")
    # A stated reset that is already past must not make us ask again without a pause.
    workspace.host.clock.sleep(max((end - now).total_seconds(), 60), workspace.cancel)
    return earliest


def _failure(step: StepContext, executor: bridge.Executor, outcome: bridge.Outcome) -> Failure:
    cause = str(outcome.cause)
    path = bridge.find_runtime(executor.runtime, step.workspace.env)
    program = f"`{path.name}`" if path else "its agent"
    values = {"who": executor.name, "program": program, "output": step.run.output_hint}
    message, hint = (text.format(**values) for text in _CAUSES.get(cause, _CAUSES["other"]))
    detail = f" ({outcome.detail})" if outcome.detail else ""
    return (Outage if cause in OUTAGES else Failure)(f"{step.name}: {message}{detail}", hint)
