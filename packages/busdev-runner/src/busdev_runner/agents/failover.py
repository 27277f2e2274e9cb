"""Gets one prompt answered: by the selected executor or, when its quota is spent, by the next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import busdev_agentbridge as bridge
import busdev_prompts as prompts
from busdev_runner.agents.attempt import Job, attempt
from busdev_runner.agents.budget import require_budget
from busdev_runner.agents.executors import missing, model_of, select
from busdev_runner.errors import Failure, Outage
from busdev_runner.ledger.ledger import COOLDOWN
from busdev_runner.settings.project import FILE
from busdev_runner.step import StepContext
from busdev_runner.workspace import Run

_CAUSES = {
    "quota": ("{who} is out of quota or rate-limited", f"try later, pass --wait, or list `executors` in {FILE}"),
    "login": ("{who} is not logged in, or its key was refused", "run `{runtime}` once and log in, or check its key"),
    "network": ("{who} could not reach its service", "check the network, then run again"),
    "timeout": ("{who} timed out", "allow more time with --timeout, or `bus-dev set timeout`"),
    "other": ("{who} failed", "{output}"),
}
# These say nothing of the work, so unattended runs give the executor a cooldown and blame no task.
OUTAGES = ("quota", "login", "network")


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
    prompt = job.prompt
    while True:
        require_budget(run)
        # A model that the user named for one runtime means nothing to another.
        model = model_of(workspace, first, settings).value if executor == first else executor.model or "auto"
        outcome = attempt(step, replace(job, prompt=prompt), executor, model, settings)
        workspace.cancel.check()
        if outcome.cause is None:
            if executor.name in run.ledger.facts(COOLDOWN):
                run.ledger.forget(COOLDOWN, executor.name)
            return outcome
        failure = _failure(step, executor, outcome)
        if outcome.cause not in (OUTAGES if workspace.host.unattended else ("quota",)):
            raise failure
        run.ledger.remember(COOLDOWN, executor.name, bridge.rest_until(outcome, workspace.now()).timestamp())
        run.exhausted.add(executor.name)
        tried.add(executor.name)
        if successor := _next_executor(run, executor, tried):
            cause = "resource-exhaustion" if outcome.cause == "quota" else f"a {outcome.cause} error"
            who = f"{executor.name} (tier {executor.tier})"
            workspace.note(f"Escalating: {who} failed with {cause}; retrying on {successor.name}")
        elif outcome.cause != "quota":
            raise failure
        else:
            successor, tried = _after_waiting(step, first, failure), set()
        executor = successor
        if half_done := changed():
            title = "An earlier agent was cut off in this same step. Check and finish its changes to these files"
            prompt = f"{job.prompt}\n\n{prompts.quoted(title, chr(10).join(half_done[:200]))}"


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
    values = {"who": executor.name, "runtime": executor.runtime.partition(":")[0], "output": step.run.output_hint}
    message, hint = (text.format(**values) for text in _CAUSES.get(cause, _CAUSES["other"]))
    detail = f" ({outcome.detail})" if outcome.detail else ""
    return (Outage if cause in OUTAGES else Failure)(f"{step.name}: {message}{detail}", hint)
