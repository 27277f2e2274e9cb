"""An `agent` state: a prompt under a contract, by a subprocess or by the calling agent."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import busdev_flow as engine
from busdev_gitops import ALL_BUT_OUR_RULES, Contract, matching, written_unseen
from busdev_prompts import handed_over, last_part
from busdev_runner import Failure, Paused, StepContext, StepResult, find_step, open_step
from busdev_runner.agents import failure_report, run_agent
from busdev_runner.checks import set_up
from busdev_runner.confinement import record_unconfined
from busdev_runner.contracts import CheckedItems, Violation, hold_to
from busdev_runner.events import AgentSaid, Printed
from busdev_runner.runs import Watch
from busdev_runner.tasks import open_store
from busdev_tasks import TaskError
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.states.agent_choice import choose_agent
from busdev_workflows.flows.states.conversations import asking_again, conversation_for, is_reviewer, revisions_asked
from busdev_workflows.flows.states.findings import earlier_findings, tried_answer
from busdev_workflows.flows.states.held_tests import disputes_in, held_tests_notice
from busdev_workflows.flows.states.prompting import is_builtin, prompt_for, schema_for
from busdev_workflows.flows.states.prose import in_prose, without_json
from busdev_workflows.flows.states.questions import replies_given, stop_if_asked, take_reply, without_question
from busdev_workflows.flows.states.run_facts import has_passed_checks
from busdev_workflows.flows.states.saving import InvalidAnswer, object_in, save_answer

ANSWERS = 3
_REPORT_LIMIT = 2000
_HALF_DONE_LIMIT = 1000


def carry_out(flow: FlowRun) -> engine.Result:
    run, progress, name = flow.run, flow.progress, str(flow.state.agent)
    take_reply(flow)
    choice = choose_agent(run.workspace, flow.call.flags, flow.state, progress.point.vars)
    before = progress.point.failure
    failure = StepResult("failed", step=before[0], output=before[1]) if before else None
    builtin = is_builtin(run.workspace, name)
    with open_step(run.at(choice.workspace), name.removeprefix("@"), builtin=builtin, failure=failure) as step:
        watch = _watch(flow, step)
        result = _take_back(flow, step, watch) if progress.waiting else None
        if result is None:
            if choice.inline:
                record_unconfined(step.workspace)
                raise _hand_over(flow, step, choice.inline)
            result = _dispatch(flow, step, watch, choice.reason)
        if not is_reviewer(flow, step):
            progress.revision = ""
            progress.reply = ""
        if result.outcome == "answered" or disputes_in(flow, progress.said):
            return result
        # After a failure here, a person may have done the work.
        if flow.state.require_change and not (progress.worked or progress.claim.unsure or _is_begun(flow)):
            raise Failure(f"{flow.label} changed no file", f"`bus-dev runs show {run.id}` names the agent's output")
    # So that the lock file follows a manifest that the agent changed. If that cannot be done, the next check says so.
    with suppress(Paused):
        if flow.state.may_change != ():
            set_up(run.workspace)
    return result


def _is_begun(flow: FlowRun) -> bool:
    """Work that a person has handed over may be complete as it is. A revision of it still has to change something."""
    return bool(flow.values().get("begun")) and not flow.progress.revisions


def _contract(flow: FlowRun, step: StepContext) -> Contract:
    """A state's own `may_change` wins; then the contract of the step whose prompt it uses. None may commit."""
    if flow.state.may_change is not None:
        paths = tuple(engine.fill(path, flow.values()) for path in flow.state.may_change)
        return Contract(may_change=(*paths, *ALL_BUT_OUR_RULES[1:]), rules=(CheckedItems(),)) if paths else Contract()
    registered = find_step(step.name) if step.builtin else None
    if contract := registered.contract(step.workspace) if registered else None:
        return replace(contract, commits="forbid")
    return Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, rules=(CheckedItems(),))


def _watch(flow: FlowRun, step: StepContext) -> Watch:
    """After a kill, or the calling agent's turn, the state keeps its first snapshot."""
    run = flow.run
    for change in run.ledger.changes(run.id):
        if change.id == flow.progress.change:
            watch = step.adopt(Watch.resume(run.ledger, run.workspace.repo, change))
            # An agent can outlive a kill, so a late change to the checks is not taken for the user's.
            late = {run.workspace.from_repo(path): path for path in flow.progress.late}
            watch.theirs.update(late[path] for path in matching(list(late), ALL_BUT_OUR_RULES))
            if not flow.progress.waiting:
                _note_work(flow, step)
                step.touched()
            return watch
    watch = step.watch(run.workspace.repo, run.workspace.scope)
    flow.progress.change = watch.id
    flow.save()
    return watch


def _prompt(flow: FlowRun, step: StepContext) -> str:
    is_checked = has_passed_checks(flow.progress.point)
    prompt = prompt_for(step, str(flow.state.agent), flow.values(), flow.progress.said, is_checked=is_checked)
    if begun := flow.values().get("begun"):
        prompt = f"{prompt.rstrip()}\n\n{handed_over(begun)}"
    of_review = [earlier_findings(flow), held_tests_notice(flow)]
    of_person = [replies_given(flow.progress.replies), revisions_asked(flow.progress.revisions)]
    asked = "\n".join(filter(None, [*of_review, *of_person]))
    return f"{prompt.rstrip()}\n\n{asked}" if asked else prompt


def _prompt_after_repair(flow: FlowRun, step: StepContext, watch: Watch) -> str:
    """An agent that was killed may have spoilt a file that the prompt quotes. Its contract puts that back."""
    with suppress(Failure, TaskError):
        return _prompt(flow, step)
    hold_to(step, [(watch, _contract(flow, step))])
    return _prompt(flow, step)


def _dispatch(flow: FlowRun, step: StepContext, watch: Watch, reason: str) -> engine.Result:
    progress, why = flow.progress, f"runs as a subprocess ({reason})"
    if not any(note.endswith(why) for note in progress.notes):
        flow.log(f"{flow.label} {why}")
    progress.waiting, progress.claim.dispatched = None, True
    flow.save()
    gives_json = any(save.field for save in flow.state.save)
    step = step.at(step.workspace.with_host(without_json(step.host))) if gives_json else step
    # An answer that is saved is a document or a verdict, whatever it ends with.
    may_ask = not (flow.state.save or is_reviewer(flow, step))
    if may_ask:
        step = step.at(step.workspace.with_host(without_question(step.host)))
    asked, prompt, schema = step, _prompt_after_repair(flow, step, watch), schema_for(step, flow.state)
    conversation = conversation_for(flow, step, prompt, progress.half_done if progress.worked else [])
    while True:
        try:
            answer = run_agent(asked, prompt, _contract(flow, step), conversation=conversation, schema=schema)
        finally:
            flow.progress.change = None
            _note_work(flow, step)
        # A dispute is put to the person together with any question.
        if may_ask and not disputes_in(flow, answer):
            stop_if_asked(flow, answer)
            if answer.strip() and _has_only_answered(flow, step):
                progress.said = answer.strip().encode(errors="replace").decode()
                return engine.Result("answered")
        try:
            tried = tried_answer(flow, answer)
            result = _result(flow, step, tried)
        except InvalidAnswer as error:
            _count_invalid(flow, error)
            report = f"{error}. It was:\n{last_part(answer, 4000)}"
            asked = replace(step, failure=StepResult("failed", step="your last answer", output=report))
            conversation = asking_again(flow, step, f"The reason: {error}.")
            continue
        prose = in_prose(progress.point.flow, flow.label, object_in(tried)) if gives_json else ""
        if prose and step.settings().value("output_format") == "text":
            step.emit(AgentSaid(prose))
        return result


def _has_only_answered(flow: FlowRun, step: StepContext) -> bool:
    """Whether the first agent of a flow that may end in an answer, or of its revision, has changed nothing."""
    progress = flow.progress
    if not (flow.call.may_only_answer and flow.state.require_change) or progress.worked or progress.claim.ours:
        return False
    states = progress.point.flow.states
    is_first = not any(states[name].agent and outcome == "ok" for name, outcome in progress.point.history)
    if not (is_first or progress.revisions):
        return False
    # Files that were set aside, or that Git ignores, were meant as work.
    if progress.claim.unsure or step.changes() or any(watch.put_back for watch in step.watches):
        return False
    workspace = step.workspace
    return not written_unseen(workspace.repo, (workspace.origin or workspace).repo, build_output=False)


def _hand_over(flow: FlowRun, step: StepContext, caller: str) -> Paused:
    if flow.progress.waiting is None:
        flow.log(f"stage {flow.label} executed inline in session {caller}")
    else:
        lack = "needs an answer" if flow.state.save else "has changed no file yet"
        step.warn(f"{flow.label} {lack}", f"`bus-dev flow continue {flow.run.id} --answer cancel` gives up")
    command = f"bus-dev flow continue {flow.run.id}" + " --from-file -" * bool(flow.state.save)
    then = "with your answer on standard input" if flow.state.save else "when the work is done"
    parts = [_prompt(flow, step), failure_report(step.failure) if step.failure else ""]
    step.emit(Printed("\n".join([*filter(None, parts), f"You are this state's agent. Run `{command}` {then}."])))
    flow.progress.waiting = "inline", f"{flow.label} is the calling agent's to do"
    return Paused(flow.progress.waiting[1], f"`{command}` {then}")


def _take_back(flow: FlowRun, step: StepContext, watch: Watch) -> engine.Result | None:
    """What came of the calling agent's turn, if anything. The flow stays paused until that is within the contract."""
    reply = flow.reply
    again = f"then run `bus-dev flow continue {flow.run.id}` again"
    try:
        hold_to(step, [(watch, _contract(flow, step))], "fail")
    except Violation as error:
        raise Paused(str(error), f"nothing was put back: undo that yourself, {again}", code=1) from None
    _note_work(flow, step)
    answer = reply.text if reply else None
    if (flow.state.save and answer is None) or (flow.state.require_change and not flow.progress.worked):
        return None
    try:
        return _result(flow, step, tried_answer(flow, answer or ""))
    except InvalidAnswer as error:
        _count_invalid(flow, error)
        raise Paused(str(error), f"fix the answer, {again}", code=1) from None


def _note_work(flow: FlowRun, step: StepContext) -> None:
    """A note in a task file is not the work."""
    store, workspace = open_store(step.workspace), step.workspace
    progress, paths = flow.progress, (workspace.from_repo(change.path) for change in step.changes())
    work = {path for path in paths if not store.kind_of(path)}
    progress.half_done = sorted(work.union(progress.half_done if progress.worked else ()))[:_HALF_DONE_LIMIT]
    progress.worked |= bool(work)


def _result(flow: FlowRun, step: StepContext, answer: str) -> engine.Result:
    if not flow.state.save:
        flow.progress.said = last_part(answer, _REPORT_LIMIT)
        return engine.Result("ok")
    result = save_answer(flow, answer)
    if any(save.file or save.section for save in flow.state.save):
        step.touched()
    return result


def _count_invalid(flow: FlowRun, error: InvalidAnswer) -> None:
    flow.progress.invalid += 1
    if flow.progress.invalid >= ANSWERS:
        hint = f"`bus-dev runs show {flow.run.id}` names the agent's output"
        raise Failure(f"{flow.label} got {ANSWERS} invalid answers; the last: {error}", hint)
    flow.log(f"{flow.label}: {error}; asking again", shown=True)
