"""The steps that a flow's `run:` line can name. Each is a function, whose keyword-only parameters are its flags."""

from __future__ import annotations

from functools import partial
from importlib import import_module

from busdev_runner.registry import register

_COMMANDS = {
    "tokens": "commands.flow_steps:tokens",
    "flow run": "commands.flow_steps:flow_run",
    "task run": "commands.flow_steps:task_run",
    "task list": "steps.task:list_tasks",
    "task batch-create": "steps.task:batch_create",
    **{f"task {name}": f"steps.task:{name}" for name in ("update", "record", "verify")},
    **{f"feature {name}": f"steps.feature:{name}" for name in ("show", "check", "update", "record")},
    **{f"lifecycle {name}": f"steps.lifecycle:{name}" for name in ("precheck", "consent", "confirm", "withdraw")},
    **{
        f"lifecycle {name}": f"steps.lifecycle:{name}"
        for name in ("batch", "create", "planned", "handoff", "move", "due")
    },
    **{f"lifecycle {name}": f"steps.merging:{name}" for name in ("merge", "resolved")},
    **{f"lifecycle {name}": f"steps.drafting:{name}" for name in ("draft", "small")},
    "lifecycle commit-merge": "steps.merging:commit_merge",
    "lifecycle judge": "steps.judging:judge",
    "lifecycle follow-up": "steps.lifecycle:follow_up",
    **{f"lifecycle {name}": f"steps.wrapup:{name}" for name in ("finished", "metrics", "settle", "branches")},
}
# As text these are tables, which only the command line draws.
JSON_ONLY = ("task list", "feature show")


def _load(place: str) -> object:
    from busdev_runner.step import Step

    module, _, function = place.partition(":")
    return Step.command(getattr(import_module(f"busdev_workflows.{module}"), function))


for _name, _place in _COMMANDS.items():
    register(_name, partial(_load, _place))
