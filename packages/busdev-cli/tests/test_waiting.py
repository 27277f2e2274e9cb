"""What is shown while a person waits."""

import io
from contextlib import closing

from busdev_cli.flags import Flags
from busdev_cli.terminal import Terminal
from busdev_cli.waiting import Reminders
from busdev_runner import Cancellation, Clock
from busdev_runner.events import CheckEnded, CheckStarted, PhaseEnded, PhaseStarted

CHECK = [CheckStarted("test"), CheckEnded("test", None, False)]
EVIDENCE = [PhaseStarted("evidence", True), *CHECK, PhaseStarted("mutant 1 of 2"), *CHECK]
EVIDENCE += [PhaseEnded("mutant 1 of 2"), PhaseEnded("evidence")]


class Screen(io.StringIO):
    def isatty(self):
        return True


def shown_on(stream, events):
    with closing(Terminal((io.StringIO(), stream, stream), {}, Flags(), Cancellation())) as terminal:
        for event in events:
            terminal.host(Clock()).on_event(event)
        return stream.getvalue()


def test_a_terminal_has_one_line_that_is_erased_at_the_end():
    text = shown_on(Screen(), EVIDENCE)
    assert "evidence: mutant 1 of 2: check test" in text
    assert text.count("\n") == text.count("\x1b[1A") == 1
    assert text.endswith("\x1b[2K")


def test_a_pipe_gets_one_line_and_none_if_nothing_had_to_run():
    assert shown_on(io.StringIO(), EVIDENCE) == "bus-dev: evidence\n"
    assert shown_on(io.StringIO(), [EVIDENCE[0], EVIDENCE[-1], *CHECK]) == ""


def test_a_long_silence_is_broken_ever_less_often():
    said, now = [], [0]
    with closing(Reminders(said.append, lambda: now[0])) as reminders:
        reminders.close()  # The test asks in place of its thread.
        reminders.show("check test")
        for now[0] in range(250):
            reminders.remind_if_due()
        reminders.show("")
        now[0] = 10_000
        reminders.remind_if_due()
    assert said == [f"still at it after {time}: check test" for time in ("30.0s", "1m30s", "3m30s")]
