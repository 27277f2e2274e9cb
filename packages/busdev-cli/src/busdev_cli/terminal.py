"""Shows events on the process's streams, and asks questions there."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import TextIO

from busdev_cli.flags import Flags
from busdev_cli.footer import Footer
from busdev_cli.waiting import Activity, Reminders
from busdev_runner import (
    SIZE_LIMIT,
    TAIL_LIMIT,
    Cancellation,
    Clock,
    Diagnostics,
    Event,
    Host,
    JobEnded,
    Note,
    Output,
    Problem,
    Question,
    as_text,
    one_line,
    outcome_word,
    plain,
)

_COLOURS = {"warning": "1;33", "error": "1;31", "paused": "1;36"}
# A parallel job's line is held back until it is whole, up to this length.
_LONGEST_LINE = TAIL_LIMIT * 64


def wants_colour(flags: Flags, env: Mapping[str, str], is_terminal: bool) -> bool:
    if flags.color != "auto":
        return flags.color == "always"
    return is_terminal and not env.get("NO_COLOR") and env.get("TERM") != "dumb"


class Terminal:
    def __init__(
        self, streams: tuple[TextIO, TextIO, TextIO], env: Mapping[str, str], flags: Flags, cancel: Cancellation
    ) -> None:
        self._stdin, self._stdout, self._stderr = streams
        self._verbose, self._cancel = flags.verbose, cancel
        self._colour = wants_colour(flags, env, self._stderr.isatty())
        self._is_live = self._stderr.isatty() and env.get("TERM") != "dumb"
        self._footer = Footer(self._stderr if self._is_live else None)
        self._activity = Activity()
        self._reminders = Reminders(self._remind)
        self._turn = threading.RLock()
        self._unfinished: dict[tuple[tuple[str, ...], TextIO], str] = {}
        self._input: str | None = None

    def host(self, clock: Clock) -> Host:
        decide = self._decide if self._stdin.isatty() and self._stderr.isatty() else None
        stdin, stdout, stderr = map(_descriptor, (self._stdin, self._stdout, self._stderr))
        return Host(self._show, decide, self._cancel, clock, False, stdin, stdout, stderr, self._read_input)

    def close(self) -> None:
        self._show_waiting("")
        self._reminders.close()

    def _show(self, event: Event) -> None:
        with self._turn:
            if isinstance(event, JobEnded):
                for jobs, stream in [key for key in self._unfinished if key[0] == event.jobs]:
                    self._write_in_job(jobs, stream, "\n")
            before = self._activity.label
            phase = self._activity.follow(event)
            label = self._activity.label
            if before and not label:
                self._show_waiting("")
            if phase and not self._is_live:
                self._footer.write(self._stderr, self._text(Note(phase)))
            if event.level != "silent" and (event.level != "detail" or self._verbose):
                self._reminders.note_output()
                stream = self._stdout if event.level == "result" else self._stderr
                if event.jobs:
                    self._write_in_job(event.jobs, stream, self._text(event))
                else:
                    self._footer.write(stream, self._text(event))
            if label and label != before:
                self._show_waiting(label)

    def _show_waiting(self, label: str) -> None:
        (self._footer if self._is_live else self._reminders).show(label)

    def _remind(self, text: str) -> None:
        # This is another thread. A closed pipe is for the command's own next line to meet.
        with suppress(OSError):
            self._show(Note(text))

    def _text(self, event: Event) -> str:
        text = as_text(event)
        if event.level == "result" or isinstance(event, Output | Diagnostics):
            return text
        if self._colour and isinstance(event, Problem):
            label = f"{outcome_word(event.level)}: "
            text = f"\x1b[{_COLOURS[event.level]}m{label}\x1b[0m{text.removeprefix(label)}"
        return f"bus-dev: {text}"

    def _write_in_job(self, jobs: tuple[str, ...], stream: TextIO, text: str) -> None:
        """Whole lines only, each behind its job's name, so that parallel jobs never share a line."""
        *lines, rest = (self._unfinished.pop((jobs, stream), "") + text).split("\n")
        if len(rest) > _LONGEST_LINE:
            lines.append(rest)
        elif rest:
            self._unfinished[jobs, stream] = rest
        label = "".join(f"[{one_line(job)}] " for job in jobs)
        self._footer.write(stream, "".join(f"{label}{line}\n" for line in lines))

    def _decide(self, question: Question) -> str | None:
        """An answer may be shortened. The end of input is no answer."""
        self._show_waiting("")
        if question.detail:
            self._footer.write(self._stderr, f"{plain(question.detail).rstrip()}\n\n")
        choices = "/".join(question.answers) + ", or say what to change" * question.free_text
        while True:
            self._footer.write(self._stderr, f"{plain(question.text)} " + f"[{choices}] " * bool(question.answers))
            with self._cancel.at_once():
                line = self._stdin.readline()
            if not line:
                return None
            typed = line.strip().lower()
            if typed and (meant := [answer for answer in question.answers if answer.startswith(typed)]):
                return meant[0]
            # Beside choices, one word may be a typing error, and would cost an agent's time.
            if question.free_text and (" " in typed if question.answers else typed):
                return line.strip()

    def _read_input(self) -> str:
        """Standard input, or enough of it to be refused as too large. It is kept, as a pipe can be read only once."""
        with self._turn:
            if self._input is None:
                if self._stdin.isatty():
                    self._show(Note("reading standard input; end it with Ctrl-D"))
                with self._cancel.at_once():
                    self._input = self._stdin.read(SIZE_LIMIT + 1)
            return self._input


def _descriptor(stream: TextIO) -> int | None:
    """The file descriptor behind a stream, if a child can inherit one."""
    try:
        return stream.fileno()
    except (OSError, ValueError):
        return None
