"""An `agent` state: a prompt under a contract, by a subprocess or by the calling agent."""

from __future__ import annotations

from dataclasses import replace

import busdev_flow as engine
from busdev_cli.errors import Failure, Paused
from busdev_cli.runner import open_step
from busdev_cli.services.contracts import ALL_BUT_OUR_RULES, Contract
from busdev_cli.services.enforcement import Violation
from busdev_cli.services.tasks import open_store
from busdev_cli.services.watch import Watch
from busdev_cli.steps.context import Setback, StepContext
from busdev_cli.workflows.flows.progress import FlowRun
from busdev_cli.workflows.flows.prompting import is_builtin, prompt_for
from busdev_cli.workflows.flows.saving import InvalidAnswer, save_answer
from busdev_cli.workflows.flows.surface import surface_for
from busdev_gitops import matching

ANSWERS = 3
_REPORT_LIMIT = 2000


def carry_out(flow: FlowRun) -> engine.Result:
    run, progress, name = flow.run, flow.progress, str(flow.state.agent)
    surface = surface_for(run.inv, run.module, run.project, flow.within.flags, flow.state, progress.point.vars)
    failure = progress.point.failure
    setback = Setback(failure[0], 1, failure[1]) if failure else None
    builtin = is_builtin(run.module, name)
    with open_step(replace(run, inv=surface.inv), name.removeprefix("@"), builtin=builtin, setback=setback) as step:
        watch = _watch(flow, step)
        result = _take_back(flow, step, watch) if progress.waiting else None
        if result is None:
            if surface.inline:
                raise _hand_over(flow, step, surface.inline)
            result = _dispatch(flow, step, surface.reason)
        # After a failure here, a person may have done the work.
        if flow.state.require_change and not (progress.worked or progress.claim.unsure):
            raise Failure(f"{flow.label} changed no file", f"`bus-dev runs show {run.id}` names the agent's output")
        return result


def _contract(flow: FlowRun) -> Contract:
    if flow.state.may_change is None:
        return Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, keeps_checked_items=True)
    paths = tuple(engine.fill(path, flow.values()) for path in flow.state.may_change)
    return Contract(may_change=(*paths, *ALL_BUT_OUR_RULES[1:]) if paths else (), keeps_checked_items=bool(paths))


def _watch(flow: FlowRun, step: StepContext) -> Watch:
    """After a kill, or the calling agent's turn, the state keeps its first snapshot."""
    run = flow.run
    for change in run.ledger.changes(run.id):
        if change.id == flow.progress.change:
            watch = step.adopt(Watch.resume(run.ledger, run.module.repo, change))
            # An agent can outlive a kill, so a late change to the checks is not taken for the user's.
            late = {run.module.from_repo(path): path for path in flow.progress.late}
            watch.theirs.update(late[path] for path in matching(list(late), ALL_BUT_OUR_RULES))
            return watch
    watch = step.watch(run.module.repo, run.module.scope)
    flow.progress.change = watch.id
    flow.save()
    return watch


def _prompt(flow: FlowRun, step: StepContext) -> str:
    return prompt_for(step, str(flow.state.agent), flow.values(), flow.progress.said)


def _dispatch(flow: FlowRun, step: StepContext, reason: str) -> engine.Result:
    progress, why = flow.progress, f"runs as a subprocess ({reason})"
    if any(note.endswith(why) for note in progress.notes):
        flow.run.inv.note(f"{flow.title}: {flow.label}")
    else:
        flow.log(f"{flow.label} {why}")
    progress.waiting, progress.claim.dispatched = None, True
    flow.save()
    asked = step
    while True:
        try:
            answer = asked.run_agent(_prompt(flow, step), _contract(flow))
        finally:
            flow.progress.change = None
            _note_work(flow, step)
        try:
            return _result(flow, step, answer)
        except InvalidAnswer as error:
            _count_invalid(flow, error)
            asked = replace(step, setback=Setback("your last answer", 1, f"{error}. It was:\n{answer[-4000:]}"))


def _hand_over(flow: FlowRun, step: StepContext, caller: str) -> Paused:
    if flow.progress.waiting is None:
        flow.log(f"stage {flow.label} executed inline in session {caller}")
    else:
        lack = "needs an answer" if flow.state.save else "has changed no file yet"
        step.inv.warn(f"{flow.label} {lack}", f"`bus-dev flow continue {flow.run.id} --answer cancel` gives up")
    command = f"bus-dev flow continue {flow.run.id}" + " --from-file -" * bool(flow.state.save)
    then = "with your answer on standard input" if flow.state.save else "when the work is done"
    parts = [_prompt(flow, step), step.setback.report() if step.setback else ""]
    step.inv.out("\n".join([*filter(None, parts), f"You are this state's agent. Run `{command}` {then}."]))
    flow.progress.waiting = "inline", f"{flow.label} is the calling agent's to do"
    return Paused(flow.progress.waiting[1], f"`{command}` {then}")


def _take_back(flow: FlowRun, step: StepContext, watch: Watch) -> engine.Result | None:
    """What came of the calling agent's turn, if anything. The flow stays paused until that is within the contract."""
    reply = flow.reply
    again = f"then run `bus-dev flow continue {flow.run.id}` again"
    try:
        step.hold_to([(watch, _contract(flow))], None, "fail")
    except Violation as error:
        raise Paused(str(error), f"nothing was put back: undo that yourself, {again}", code=1) from None
    _note_work(flow, step)
    answer = reply.text if reply else None
    if (flow.state.save and answer is None) or (flow.state.require_change and not flow.progress.worked):
        return None
    try:
        return _result(flow, step, answer or "")
    except InvalidAnswer as error:
        _count_invalid(flow, error)
        raise Paused(str(error), f"mend the answer, {again}", code=1) from None


def _note_work(flow: FlowRun, step: StepContext) -> None:
    """A note in a task file is not the work."""
    store, module = open_store(step.inv, step.module), step.module
    flow.progress.worked |= any(not store.kind_of(module.from_repo(change.path)) for change in step.changes())


def _result(flow: FlowRun, step: StepContext, answer: str) -> engine.Result:
    if not flow.state.save:
        flow.progress.said = answer[-_REPORT_LIMIT:]
        return engine.Result("ok")
    result = save_answer(flow, answer)
    step.touched()
    return result


def _count_invalid(flow: FlowRun, error: InvalidAnswer) -> None:
    flow.progress.invalid += 1
    if flow.progress.invalid >= ANSWERS:
        hint = f"`bus-dev runs show {flow.run.id}` names the agent's output"
        raise Failure(f"{flow.label} got {ANSWERS} invalid answers; the last: {error}", hint)
    flow.log(f"{flow.label}: {error}; asking again")
