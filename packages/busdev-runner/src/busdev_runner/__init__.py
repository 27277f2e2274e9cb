"""Run agents and scripts on a repository as recorded steps, each held to a contract."""

from typing import TYPE_CHECKING

from busdev_runner.exports import lazily

if TYPE_CHECKING:
    from busdev_gitops import Contract
    from busdev_runner.clock import Cancellation, Clock
    from busdev_runner.errors import Failure
    from busdev_runner.events import Event
    from busdev_runner.host import Host, Question
    from busdev_runner.project.definitions import catalog, preference_pipelines
    from busdev_runner.registry import register
    from busdev_runner.result import StepResult
    from busdev_runner.scripts import script_environment
    from busdev_runner.step import Step, StepContext
    from busdev_runner.workspace import Options, Run, Workspace

__all__ = [
    "Cancellation",
    "Clock",
    "Contract",
    "Event",
    "Failure",
    "Host",
    "Options",
    "Question",
    "Run",
    "Step",
    "StepContext",
    "StepResult",
    "Workspace",
    "catalog",
    "preference_pipelines",
    "register",
    "script_environment",
]
if not TYPE_CHECKING:
    __getattr__ = lazily(
        __name__,
        {
            "busdev_gitops": "Contract",
            ".clock": "Cancellation Clock",
            ".project.definitions": "catalog preference_pipelines",
            ".errors": "Failure",
            ".events": "Event",
            ".host": "Host Question",
            ".registry": "register",
            ".result": "StepResult",
            ".scripts": "script_environment",
            ".step": "Step StepContext",
            ".workspace": "Options Run Workspace",
        },
    )
