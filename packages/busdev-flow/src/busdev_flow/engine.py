"""From one checkpoint to the next. Every function here is pure, so a saved checkpoint is all that a resume needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from busdev_flow.errors import FlowError, nearest
from busdev_flow.schema import ENDINGS, Flow, State

TRANSITION_LIMIT = 200


class Policy(BaseModel):
    """Which gates are routed round. Nothing passes an irreversible one, and nothing passes without `auto`."""

    model_config = ConfigDict(frozen=True)

    auto: bool = False
    approve_taste: bool = False
    # Taste gates approved by name.
    approved: tuple[str, ...] = ()

    def passes(self, name: str, state: State) -> bool:
        approved = state.gate == "taste" and (self.approve_taste or name in self.approved)
        return self.auto and (state.gate == "objective" or approved)


@dataclass(frozen=True)
class Result:
    """What came of a state. "error" and "cancel" end the flow, whatever the state's `fail` says.

    "revise" goes back to the state that made what this one is about. "answered" ends the flow as done.
    """

    outcome: Literal["ok", "fail", "error", "cancel", "revise", "answered"]
    output: str = ""
    saved: Mapping[str, str] = field(default_factory=dict)
    # The failure is a Git hook's refusal of a commit.
    refused: bool = False


class Checkpoint(BaseModel):
    """All that a run of a flow needs to go on. Store it as JSON."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    flow: Flow
    policy: Policy
    vars: dict[str, str]
    # The state to carry out next, or the ending.
    state: str
    visits: dict[str, int] = {}
    # Each state that was left, with its outcome, or with "passed" (a gate) or "skipped" (`when`).
    history: tuple[tuple[str, str], ...] = ()
    # The state whose failure led here, and its output.
    failure: tuple[str, str] | None = None
    # The failure that the last state to fail was itself given. `reopen` gives it again.
    given: tuple[str, str] | None = None
    # Why a bound ended the flow.
    reason: str | None = None

    @property
    def ended(self) -> bool:
        return self.state in ENDINGS

    def dump(self) -> dict[str, object]:
        """Plain data for `Checkpoint.model_validate`."""
        return {**self.model_dump(mode="json"), "flow": self.flow.model_dump(mode="json", exclude_unset=True)}


def start(flow: Flow, values: Mapping[str, str], policy: Policy) -> Checkpoint:
    """The first checkpoint. `values` must be for the flow's variables, and cover those with no default."""
    for name in values:
        if name not in flow.vars:
            hint = f"its variables are {', '.join(flow.vars) or 'none'}"
            raise FlowError(f'the flow has no variable "{name}"{nearest(name, flow.vars)}', hint)
    for name, default in flow.vars.items():
        if default is None and not values.get(name, "").strip():
            raise FlowError(f'the flow needs a value for "{name}"', f"pass --var {name}=VALUE")
    for name, value in values.items():
        if not flow.allows(name, value):
            raise FlowError(f'"{value}" is not a value for "{name}"', f"use one of {', '.join(flow.allowed(name))}")
    merged = {name: values.get(name, default or "") for name, default in flow.vars.items()}
    return _enter(Checkpoint(flow=flow, policy=policy, vars=merged, state=flow.start), flow.start)


def advance(checkpoint: Checkpoint, result: Result) -> Checkpoint:
    """The checkpoint after the present state gave `result`."""
    name = checkpoint.state
    if checkpoint.ended:
        raise FlowError(f"the flow has ended as {name}")
    state = checkpoint.flow.states[name]
    changes = {
        "vars": {**checkpoint.vars, **result.saved},
        "history": (*checkpoint.history, (name, result.outcome)),
        "failure": None if result.outcome == "ok" else (name, result.output),
        "given": checkpoint.given if result.outcome == "ok" else checkpoint.failure,
    }
    if result.outcome == "revise":
        return revise(checkpoint.model_copy(update={"history": changes["history"]}))
    if result.outcome == "answered":
        return checkpoint.model_copy(update={"history": changes["history"], "state": "done", "failure": None})
    target = {"ok": state.ok, "fail": state.fail, "error": "failed", "cancel": "cancelled"}[result.outcome]
    if result.outcome == "fail" and result.refused and state.refused:
        target = state.refused
    if result.outcome == "ok" and state.keep_failure:
        changes["failure"] = checkpoint.failure
    return _enter(checkpoint.model_copy(update=changes), target)


def reopen(checkpoint: Checkpoint) -> Checkpoint:
    """A failed flow, back at the last state that failed or at its `resume`, with its bounds counted afresh."""
    failed = [name for name, outcome in checkpoint.history if outcome in ("fail", "error")]
    if checkpoint.state != "failed" or not failed:
        raise FlowError(f"the flow has ended as {checkpoint.state}, and cannot go on", "run it again")
    target = checkpoint.flow.states[failed[-1]].resume or failed[-1]
    fresh = {"state": target, "visits": {target: 1}, "failure": checkpoint.given, "reason": None}
    return checkpoint.model_copy(update=fresh)


def maker_of(checkpoint: Checkpoint) -> str | None:
    """The agent state that made what the flow has so far, or is making it. Reviews and fixes are not makers."""
    maker, after_failure = None, False
    for name, outcome in (*checkpoint.history, (checkpoint.state, "")):
        if outcome == "skipped" or name in ENDINGS:
            continue
        state = checkpoint.flow.states[name]
        if state.agent and not after_failure and not _is_review(state):
            maker = name
        after_failure = outcome == "fail" or (after_failure and state.keep_failure)
    return maker


def revise(checkpoint: Checkpoint) -> Checkpoint:
    """The flow, ended or not, back at its maker, with its bounds counted afresh."""
    if (target := maker_of(checkpoint)) is None:
        raise FlowError("no agent of this flow has made anything to revise")
    fresh = {"state": target, "visits": {target: 1}, "failure": None, "given": None, "reason": None}
    return checkpoint.model_copy(update=fresh)


def failed_review(checkpoint: Checkpoint) -> str | None:
    """The review whose verdict ended the flow, if one did."""
    last = next((entry for entry in reversed(checkpoint.history) if entry[1] != "skipped"), None)
    if checkpoint.state == "failed" and last and last[1] == "fail" and _is_review(checkpoint.flow.states[last[0]]):
        return last[0]
    return None


def overrule(checkpoint: Checkpoint) -> Checkpoint:
    """A flow that a review failed, going on as if it had passed."""
    if (name := failed_review(checkpoint)) is None:
        raise FlowError("no review has failed this flow")
    changes: dict[str, object] = {"history": (*checkpoint.history, (name, "overruled")), "visits": {}, "failure": None}
    return _enter(checkpoint.model_copy(update=changes), checkpoint.flow.states[name].ok)


def _is_review(state: State) -> bool:
    """An agent whose answer is a verdict."""
    return bool(state.agent) and any(save.field == "result" for save in state.save)


def _enter(checkpoint: Checkpoint, target: str) -> Checkpoint:
    """Go to `target`, and on past every state that need not be carried out."""
    history, visits, failure, reason = list(checkpoint.history), dict(checkpoint.visits), checkpoint.failure, None
    while target not in ENDINGS:
        state = checkpoint.flow.states[target]
        if sum(visits.values()) + len(history) - len(checkpoint.history) >= TRANSITION_LIMIT:
            target, reason = "failed", f"it passed the limit of {TRANSITION_LIMIT} transitions"
        elif any(checkpoint.vars.get(name, "").lower() != value.lower() for name, value in state.when.items()):
            # A skipped state hands on the result that it was given.
            history.append((target, "skipped"))
            target = state.fail if failure else state.ok
        elif state.gate and checkpoint.policy.passes(target, state):
            history.append((target, "passed"))
            target, failure = state.ok, None
        elif state.visits is not None and visits.get(target, 0) >= state.visits:
            times = {1: "once", 2: "twice"}.get(state.visits, f"{state.visits} times")
            target, reason = "failed", f"{target} already ran {times}, which is its limit"
        else:
            visits[target] = visits.get(target, 0) + 1
            break
    changes = {"state": target, "history": tuple(history), "visits": visits, "failure": failure, "reason": reason}
    return checkpoint.model_copy(update=changes)
