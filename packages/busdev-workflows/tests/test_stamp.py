"""What outdates an answer."""

from types import SimpleNamespace

from busdev_workflows.changes import events
from busdev_workflows.changes.model import Change, Ready, Request
from busdev_workflows.changes.store import this_process
from busdev_workflows.changes.transitions import transition
from busdev_workflows.changes.view import View


def test_a_process_that_lets_go_keeps_the_stamp_and_one_that_claims_does_not():
    held = Change("1", "", Request("do"), Ready(), worker=this_process())
    free = transition(held, events.Released())
    claimed = transition(free, events.Claimed(this_process("revise")))
    stamps = [View(None, SimpleNamespace(id=1), change).stamp for change in (held, free, claimed)]
    assert stamps[0] == stamps[1] != stamps[2]
