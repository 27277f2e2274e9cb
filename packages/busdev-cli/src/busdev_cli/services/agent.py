"""Gets one prompt answered: by the selected executor or, when its quota is spent, by the next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import busdev_agentbridge as bridge
import busdev_prompts as prompts
from busdev_cli.errors import Failure
from busdev_cli.services.attempt import Job, attempt
from busdev_cli.services.budget import BudgetSpent, require_budget
from busdev_cli.services.executors import missing, model_of, select
from busdev_cli.settings.project import FILE
from busdev_cli.state.run import Run, RunningStep

_CAUSES = {
    "quota": ("{who} is out of quota or rate-limited", f"try later, pass --wait, or list `executors` in {FILE}"),
    "login": ("{who} is not logged in, or its key was refused", "run `{runtime}` once and log in, or check its key"),
    "network": ("{who} could not reach its service", "check the network, then run again"),
    "timeout": ("{who} timed out", "allow more time with --timeout, or `bus-dev set timeout`"),
    "other": ("{who} failed", "{output}"),
}
# These say nothing of the work, so unattended runs rest the executor and blame no task.
OUTAGES = ("quota", "login", "network")


class AgentFailed(Failure):
    def __init__(self, message: str, hint: str, cause: str) -> None:
        super().__init__(message, hint)
        self.cause = cause


def is_outage(error: BaseException) -> bool:
    """Whether an error means that no agent can work for now, which is no fault of the work."""
    unavailable = isinstance(error, BudgetSpent | bridge.NoRuntime)
    return unavailable or (isinstance(error, AgentFailed) and error.cause in OUTAGES)


def run_agent(step: RunningStep, job: Job, changed: Callable[[], list[str]] = list) -> bridge.Outcome:
    """The outcome of the attempt that succeeded. `changed` gives the files that the step has changed so far."""
    run, inv = step.run, step.run.inv
    settings = step.settings()
    first, selection = select(inv, run.project, settings)
    for warning in selection.warnings:
        run.warn_once(warning)
    inv.debug(f"{step.name}: {first.name} was chosen by {selection.source}")
    executor = first
    if first.name in _resting(run):
        executor = _relief(run, first, set()) or _after_waiting(step, first, None)
        if executor != first:
            inv.note(f"{step.name}: {first.name} is resting, so {executor.name} takes its place")
    tried: set[str] = set()
    prompt = job.prompt
    while True:
        require_budget(run)
        # A model that the user named for one runtime means nothing to another.
        model = model_of(inv, first, settings).value if executor == first else executor.model or "auto"
        outcome = attempt(step, replace(job, prompt=prompt), executor, model, settings)
        inv.cancel.check()
        if outcome.cause is None:
            if executor.name in run.ledger.facts("rest"):
                run.ledger.forget("rest", executor.name)
            return outcome
        failure = _failure(step, executor, outcome)
        if outcome.cause not in (OUTAGES if inv.unattended else ("quota",)):
            raise failure
        run.ledger.remember("rest", executor.name, bridge.rest_until(outcome, inv.clock.now()).timestamp())
        run.shared.exhausted.add(executor.name)
        tried.add(executor.name)
        if relief := _relief(run, executor, tried):
            cause = "resource-exhaustion" if outcome.cause == "quota" else f"a {outcome.cause} error"
            who = f"{executor.name} (tier {executor.tier})"
            inv.note(f"Escalating: {who} failed with {cause}; retrying on {relief.name}")
        elif outcome.cause != "quota":
            raise failure
        else:
            relief, tried = _after_waiting(step, first, failure), set()
        executor = relief
        if half_done := changed():
            title = "An earlier agent was cut off in this same step. Check and finish its changes to these files"
            prompt = f"{job.prompt}\n\n{prompts.quoted(title, chr(10).join(half_done[:200]))}"


def _resting(run: Run) -> set[str]:
    """A rest does not hold back a command that a person typed, unless that very command met the limit."""
    rests = set(run.ledger.rests(run.inv.clock.now()))
    return rests if run.inv.unattended else rests & run.shared.exhausted


def _relief(run: Run, failed: bridge.Executor, tried: set[str]) -> bridge.Executor | None:
    executors = run.project.executors
    unavailable = {*tried, *run.ledger.rests(run.inv.clock.now()), *missing(run.inv, executors)}
    return bridge.next_executor(executors, failed, unavailable)


def _after_waiting(step: RunningStep, first: bridge.Executor, failure: Failure | None) -> bridge.Executor:
    """With --wait, sleep until the earliest reset and give that executor."""
    inv, executors = step.run.inv, step.run.project.executors
    now = inv.clock.now()
    rests, absent = step.run.ledger.rests(now), missing(inv, executors)
    tiers = bridge.TIERS[bridge.TIERS.index(first.tier) :]
    eligible = [first, *(one for one in executors if one.tier in tiers and one.name not in absent)]
    earliest = min(eligible, key=lambda one: rests.get(one.name, now))
    end = rests.get(earliest.name, now)
    until = f"{earliest.name} rests until {end:%Y-%m-%d %H:%M}"
    if not inv.options.wait:
        if failure is None:
            raise AgentFailed(f"{step.name}: no executor is ready: {until}", _CAUSES["quota"][1], "quota")
        inv.note(until)
        raise failure
    inv.note(f"{until}; waiting")
    # A stated reset that is already past must not make us ask again without a pause.
    inv.clock.sleep(max((end - now).total_seconds(), 60), inv.cancel)
    return earliest


def _failure(step: RunningStep, executor: bridge.Executor, outcome: bridge.Outcome) -> AgentFailed:
    cause = str(outcome.cause)
    values = {"who": executor.name, "runtime": executor.runtime.partition(":")[0], "output": step.run.output_hint}
    message, hint = (text.format(**values) for text in _CAUSES.get(cause, _CAUSES["other"]))
    return AgentFailed(f"{step.name}: {message}" + (f" ({outcome.detail})" if outcome.detail else ""), hint, cause)
