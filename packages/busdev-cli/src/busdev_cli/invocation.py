"""One command line's flags and surroundings. It is passed down, so commands can run side by side."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from busdev_cli.flags import Flags
from busdev_cli.terminal import wants_colour
from busdev_runner import Host, Line, Output, Printed, Reporter, StepResult, Table

if TYPE_CHECKING:
    from busdev_runner import Workspace


@dataclass(frozen=True, eq=False, repr=False)
class Invocation(Reporter):
    cwd: Path
    env: Mapping[str, str]
    host: Host
    flags: Flags
    # Runs another command line, for `each` and for flows.
    execute: Callable[[Sequence[str] | Line, Invocation], StepResult]
    # Which of "stdout" and "stderr" are terminals.
    terminals: frozenset[str] = frozenset()
    # The workspace that `each` or a flow has opened already.
    given: Workspace | None = None
    # The command line that follows `each`.
    inner: Line | None = None

    @property
    def json(self) -> bool:
        return self.flags.format == "json"

    def workspace(self) -> Workspace:
        """The module around the working directory."""
        return self.find_workspace().required()

    def for_one_result(self, *, always: bool = False) -> Workspace:
        """The workspace, with standard output kept free for the result: with JSON, or `always`."""
        workspace = self.workspace()
        if self.flags.quiet or not (always or self.json):
            return workspace
        return workspace.with_host(workspace.host.with_results_as_progress())

    def find_workspace(self, *, run_git: bool = True) -> Workspace:
        """The same, but outside a repository it is no module."""
        from busdev_runner import Options, Workspace

        flags = self.flags
        options = Options(flags.agent, flags.model, flags.timeout, flags.wait, flags.message, flags.sandbox)
        if self.given is None:
            return Workspace.find(self.cwd, env=self.env, host=self.host, options=options, run_git=run_git)
        given = replace(self.given, env=self.env, host=self.host, options=options)
        return given if given.cwd == self.cwd else given.module_at(self.cwd, named=False, run_git=run_git)

    def entering(self, module: Workspace) -> Invocation:
        """The same flags, for a command in that module."""
        return replace(self, cwd=module.cwd, env=module.env, host=module.host, given=module, inner=None)

    def with_results_to(self, write: Callable[[str], object]) -> Invocation:
        return replace(self, host=self.host.with_results_to(write), terminals=self.terminals - {"stdout"})

    def own_program(self) -> list[str]:
        """How to start this same bus-dev with the same flags. -P keeps a repository's files off its import path."""
        names = ("agent", "model", "timeout", "sandbox")
        flags = [f"--{name}={value}" for name in names if (value := getattr(self.flags, name))]
        return [sys.executable, "-P", "-m", "busdev_cli", *flags]

    def colours(self, stream: str) -> bool:
        return wants_colour(self.flags, self.env, stream in self.terminals)

    def show(self, result: StepResult) -> StepResult:
        """Report a command's result in the format that was asked for."""
        shown = self.report(result, as_json=self.json)
        if result.table and not self.json:
            self.draw(result.table)
        return shown

    def draw(self, table: Table) -> None:
        if table.rows:
            self.out_table(table.header, table.rows)
        else:
            self.note(table.empty)

    def out_table(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], stream: Literal["stdout", "stderr"] = "stdout"
    ) -> None:
        from busdev_cli.tables import aligned

        self.emit(Output(aligned(header, rows, colours=self.colours(stream)), stream))

    def out(self, text: str) -> None:
        """A line of the result."""
        self.emit(Printed(text))

    def out_json(self, value: object) -> None:
        import json

        self.out(json.dumps(value, default=str))

    def report_passed(self, what: str) -> None:
        """The result of --check."""
        self.note(f"check passed{what}")
        if self.json:
            self.out_json({"ok": True})
