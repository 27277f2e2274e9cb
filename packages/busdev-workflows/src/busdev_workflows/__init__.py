"""Run flows: states, gates, batches of tasks, and the worktrees that they work in."""

from typing import TYPE_CHECKING

from busdev_runner.exports import lazily

if TYPE_CHECKING:
    from busdev_workflows.answers import accept, reject, revise
    from busdev_workflows.changes import do
    from busdev_workflows.continuing import continue_run
    from busdev_workflows.flow_call import FlowFlags
    from busdev_workflows.starting import run_flow, run_tasks

__all__ = ["FlowFlags", "accept", "continue_run", "do", "reject", "revise", "run_flow", "run_tasks"]

if not TYPE_CHECKING:
    __getattr__ = lazily(
        __name__,
        {
            ".answers": "accept reject revise",
            ".changes": "do",
            ".continuing": "continue_run",
            ".flow_call": "FlowFlags",
            ".starting": "run_flow run_tasks",
        },
    )
