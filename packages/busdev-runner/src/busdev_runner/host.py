"""What the calling program provides: where events go, who answers questions, the clock and the way to stop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from busdev_runner.clock import Cancellation, Clock
from busdev_runner.errors import PAUSED
from busdev_runner.messages import (
    Detail,
    Event,
    Failed,
    Note,
    Output,
    PhaseEnded,
    PhaseStarted,
    Printed,
    Waiting,
    Warned,
    as_text,
)
from busdev_runner.result import StepResult
from busdev_runner.text import Tail

if TYPE_CHECKING:
    from datetime import datetime


class Question(NamedTuple):
    text: str
    answers: tuple[str, ...]
    # What it is about, to show first.
    detail: str = ""
    # Whether a sentence is an answer too.
    free_text: bool = False


class CommandLine(NamedTuple):
    """The way back to the program above us, for a flow's `run:` line that names no step."""

    # It takes the words and a `Workspace`.
    run: Callable[..., StepResult]
    # Whether these words begin with one of its commands. It raises for a subcommand that there is not.
    knows: Callable[[list[str]], bool]


OnEvent = Callable[[Event], object]
# Gives one of the question's answers, or None if nobody answers.
Decide = Callable[[Question], str | None]


def ignore(_event: object) -> None:
    pass


@dataclass(frozen=True, eq=False, repr=False)
class Host:
    on_event: OnEvent = ignore
    # None where no person can be asked.
    decide: Decide | None = None
    cancel: Cancellation = field(default_factory=Cancellation)
    clock: Clock = field(default_factory=Clock)
    # Nobody typed this command: cooldowns hold, and nothing may ask.
    unattended: bool = False
    # File descriptors that a script may inherit. Without one it has no input, and its output becomes events.
    stdin: int | None = None
    stdout: int | None = None
    stderr: int | None = None
    # Gives the text that `-` stands for in place of a file's name.
    read_input: Callable[[], str] = str
    # Is told, before each process that may run an agent's code, whether that is confined. A run records it.
    on_launch: Callable[[bool], object] = ignore
    # The warnings that are given once a command. Copies of a host share it.
    warned: set[str] = field(default_factory=set, repr=False, compare=False)
    # It belongs to one of several jobs that work side by side.
    is_parallel: bool = False
    command_line: CommandLine | None = None

    @property
    def can_ask(self) -> bool:
        return self.decide is not None and not self.unattended

    @property
    def interactive(self) -> bool:
        """Whether a person can be asked, and has not asked us to stop."""
        return self.can_ask and not self.cancel()

    def without_input(self) -> Host:
        return replace(self, decide=None, stdin=None)

    def sending_to(self, on_event: OnEvent) -> Host:
        """A host from which all goes to `on_event`, the output of scripts too."""
        return replace(self, on_event=on_event, stdout=None, stderr=None)

    def copying_to(self, tail: Tail) -> Host:
        """A host that also keeps the end of what a person would see."""

        def copy(event: Event) -> None:
            if event.level not in ("silent", "detail"):
                tail.add(as_text(event))
            self.on_event(event)

        return self.sending_to(copy)

    def with_results_to(self, write: Callable[[str], object]) -> Host:
        """A host whose results go to `write`, in place of standard output."""

        def sort(event: Event) -> object:
            return write(as_text(event)) if event.level == "result" else self.on_event(event)

        return replace(self, on_event=sort, stdout=None)

    def with_results_as_progress(self) -> Host:
        """A host that keeps standard output free, as for a line of JSON."""

        def demote(event: Event) -> object:
            is_result = event.level == "result"
            return self.on_event(Output(as_text(event), "stderr", jobs=event.jobs) if is_result else event)

        return replace(self, on_event=demote, stdout=self.stderr)

    def in_job(self, name: str) -> Host:
        """The host of one of several parallel jobs."""
        labelled = self.sending_to(lambda event: self.on_event(replace(event, jobs=(name, *event.jobs))))
        return replace(labelled.without_input(), is_parallel=True)


class Reporter:
    """Short ways to reach the host, for whatever has one."""

    if TYPE_CHECKING:

        @property
        def host(self) -> Host: ...

    @property
    def cancel(self) -> Cancellation:
        return self.host.cancel

    def now(self) -> datetime:
        return self.host.clock.now()

    def emit(self, event: Event) -> None:
        self.host.on_event(event)

    def note(self, text: str) -> None:
        self.emit(Note(text))

    @contextmanager
    def phase(self, name: str, *, announced: bool = False) -> Iterator[None]:
        """Say what a person is waiting for, while the block lasts."""
        self.emit(PhaseStarted(name, announced))
        try:
            yield
        finally:
            self.emit(PhaseEnded(name))

    def debug(self, text: str) -> None:
        self.emit(Detail(text))

    def warn(self, text: str, hint: str | None = None) -> None:
        self.emit(Warned(text, hint))

    def warn_once(self, text: str, hint: str | None = None) -> None:
        if text not in self.host.warned:
            self.host.warned.add(text)
            self.warn(text, hint)

    def ask(self, question: str, answers: tuple[str, ...], *, detail: str = "", free_text: bool = False) -> str | None:
        """One of `answers`; None if nobody answers."""
        decide = self.host.decide
        answer = decide(Question(question, answers, detail, free_text)) if decide and self.host.interactive else None
        if answer is not None and answer not in answers and not free_text:
            raise ValueError(f"decide gave {answer!r}, which is not one of {', '.join(answers)}")
        return answer

    def report(self, result: StepResult, *, as_json: bool = False) -> StepResult:
        """Send a result's text or data, and its error. What it gives back can be reported again, and says nothing."""
        if as_json and result.data is not None:
            import json

            self.emit(Printed(json.dumps(result.data, default=str)))
        elif result.text:
            self.emit(Printed(result.text))
        if result.error and not result.reported:
            kind = Waiting if result.status == "paused" and result.exit_code == PAUSED else Failed
            self.emit(kind(result.error, result.hint))
        return replace(result, text="", data=None, table=None, reported=True)

    def report_error(self, error: Exception) -> StepResult:
        """Report an error that a user or an agent can cause. A bug of ours is raised again."""
        return self.report(StepResult.of_error(error))

    def result_of_error(self, error: Exception) -> StepResult:
        """The result for an error that a user or an agent can cause. A signal or a bug of ours is raised again."""
        if self.cancel():
            raise error
        return StepResult.of_error(error)

    def result_of(self, work: Callable[[], StepResult | None], *, as_json: bool = False) -> StepResult:
        """The reported result of `work`, however it ends."""
        try:
            result = work() or StepResult()
        except Exception as error:
            result = self.result_of_error(error)
        return self.report(result, as_json=as_json)
