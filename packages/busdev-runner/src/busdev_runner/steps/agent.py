"""Any prompt, under any contract: what `Run.agent` carries out."""

from __future__ import annotations

from busdev_gitops import Contract
from busdev_runner.agents.working import run_agent
from busdev_runner.errors import UsageError
from busdev_runner.result import StepResult
from busdev_runner.step import Step, StepContext


def run(step: StepContext, *, prompt: str, contract: Contract) -> StepResult:
    if not prompt.strip():
        raise UsageError("the prompt is empty", "say what the agent should do")
    return StepResult(text=run_agent(step, prompt, contract))


STEP = Step(run)
