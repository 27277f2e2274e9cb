"""Runs the steps that tokens stand for, in order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from busdev_runner.result import StepResult
from busdev_runner.step import open_step, step_for
from busdev_runner.text import Tail, plain
from busdev_runner.workspace import Run
from busdev_tokens import Step as Token


def run_steps(run: Run, tokens: Sequence[Token], failure: StepResult | None = None) -> None:
    """Run steps until one raises. Each is told of `failure`."""
    for token in tokens:
        with open_step(run, token.name, builtin=token.kind == "operation", failure=failure) as step:
            step_for(token).run(step)


def try_steps(run: Run, tokens: Sequence[Token]) -> StepResult:
    """As `run_steps`, but a failure is reported, and given back with the end of its output."""
    for token in tokens:
        tail = Tail()
        watched = run.at(run.workspace.with_host(run.host.copying_to(tail)))
        result = watched.result_of(partial(run_steps, watched, [token]))
        if not result.ok:
            return replace(result, step=token.name, output=plain(tail.text))
    return StepResult()
