"""Run flows: states, gates, batches of tasks, and the worktrees that they work in."""

from typing import TYPE_CHECKING

from busdev_runner.exports import lazily

if TYPE_CHECKING:
    from busdev_workflows.commands.answers import accept, reject, revise
    from busdev_workflows.commands.continuing import continue_run
    from busdev_workflows.commands.do import do
    from busdev_workflows.commands.starting import run_flow, run_tasks
    from busdev_workflows.flow_call import FlowFlags

__all__ = ["FlowFlags", "accept", "continue_run", "do", "reject", "revise", "run_flow", "run_tasks"]

if not TYPE_CHECKING:
    __getattr__ = lazily(
        __name__,
        {
            ".commands.answers": "accept reject revise",
            ".commands.do": "do",
            ".commands.continuing": "continue_run",
            ".flow_call": "FlowFlags",
            ".commands.starting": "run_flow run_tasks",
        },
    )
