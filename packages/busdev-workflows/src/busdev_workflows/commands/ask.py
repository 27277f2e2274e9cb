"""`ask`: an answer from an agent, and no change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from busdev_runner import Contract, Event, Failure, Host, StepResult, Workspace, one_line, open_step, plain
from busdev_runner.agents import Attachment, builtin_prompt, keep_attachments, run_agent
from busdev_runner.contracts import Violation
from busdev_runner.events import AgentSaid
from busdev_runner.ledger import Spend
from busdev_workflows.commands.do import required_text
from busdev_workflows.hints import refuse_agents


def ask(workspace: Workspace, text: str, *, attach: Sequence[Attachment] = ()) -> StepResult:
    """Have an agent answer `text` from the working tree as it is. It may change nothing."""
    text = required_text(text, "the question")
    refuse_agents(workspace, "start other agents")
    said: list[str] = []
    workspace = workspace.with_host(_without_talk(workspace.host, said))
    with workspace.run(f"ask {one_line(text, 72)}") as run, open_step(run, "ask") as step:
        keep_attachments(run.folder, attach)
        prompt = builtin_prompt(step, "ask", reference=False, QUESTION=text)
        try:
            answer = run_agent(step, prompt, Contract()).strip().encode(errors="replace").decode()
        except Violation as error:
            # It is paid for, whoever has changed a file meanwhile.
            run.results.append(replace(StepResult.of_error(error), text=plain("".join(said[-1:]))))
            return run.results[-1]
        if not answer:
            raise Failure("the agent gave no answer", run.output_hint)
        cost = Spend.of(run.ledger.attempts(run.id)).usd
    return StepResult(text=plain(answer), data={"run": run.id, "answer": answer, "cost_usd": cost})


def _without_talk(host: Host, said: list[str]) -> Host:
    """The answer is the result, so it is not shown as it comes too. The run's log keeps all that was said."""

    def show(event: Event) -> None:
        if isinstance(event, AgentSaid):
            said.append(event.text)
        else:
            host.on_event(event)

    return host.sending_to(show)
