"""Each event in each state of a change, with no repository."""

import pytest
from msgspec.structs import replace

from busdev_workflows.changes import events, model
from busdev_workflows.changes.transitions import MovedOn, transition

WORK = model.Work("Greet", "a", "b", ("b",), "a")
WORKTREE = model.Worktree("a", "a", in_use=True)
QUEUED = model.Queued(0, "lane", unattended=False)
LANDED = model.Landed(0, ("b",), "a", "b")
GATE = model.Question("gate", "Go on?")
WORKER = model.Worker(1, 0, answer="accept")


def change(state, **fields):
    usual = {"work_branch": "bus-dev/run-1", "branch": "bus-dev/greet"}
    return model.Change("1", "", model.Request("do"), state, **usual | fields)


CHANGES = {
    "building": change(model.Building(), worktree=WORKTREE, worker=WORKER),
    "waiting": change(model.Waiting(GATE), worktree=WORKTREE),
    "stopped": change(model.Stopped("killed"), worktree=WORKTREE),
    "failed": change(model.Failed("work", "No"), worktree=WORKTREE),
    "failed revision": change(model.Failed("work", "No"), worktree=WORKTREE, work=WORK),
    "given up": change(model.Failed("work", "No", final=True)),
    "ready": change(model.Ready(), work=WORK),
    "stacked": change(model.Ready(), work=WORK, parent=7),
    "queued": change(QUEUED, work=WORK, worker=WORKER),
    "queued to merge": change(QUEUED, work=WORK, worker=WORKER, worktree=WORKTREE, branch=""),
    "queued after a repair": change(replace(QUEUED, repaired=True), work=WORK, worker=WORKER),
    "landed": change(LANDED, work=WORK),
    "reverted": change(model.Reverted(("b",)), work=WORK),
    "rejected": change(model.Rejected(), work=WORK),
}
CAN_GO_ON = ["waiting", "stopped", "failed", "failed revision"]
QUEUE = ["queued", "queued to merge", "queued after a repair"]
OPEN = ["building", *CAN_GO_ON, "ready", "stacked", *QUEUE]
# For each event, the changes that it fits and the state that each then has. It fits no other.
TABLE = [
    (events.Paused(GATE), {"building": "waiting"}),
    (events.OutageMet("Quota"), {"building": "stopped"}),
    (events.BuildFailed("work", "No"), {"building": "failed"}),
    (events.Built(WORK, None), {"building": "ready"}),
    (events.Built(WORK, QUEUED), {"building": "queued"}),
    (events.Finished(), {"building": "done"}),
    (events.GateAnswered("Go on?", "yes"), {"building": "building"}),
    (events.Resumed(), dict.fromkeys(CAN_GO_ON, "building")),
    (events.Revised("More"), dict.fromkeys([*CAN_GO_ON, "ready", "stacked"], "building")),
    (events.RevisionDropped(), {"failed revision": "ready"}),
    (events.Accepted(QUEUED), {"ready": "queued"}),
    (events.Cancelled(), dict.fromkeys(["building", *CAN_GO_ON], "rejected") | {"failed revision": "ready"}),
    (events.Dropped(), dict.fromkeys([*OPEN, "rejected"], "rejected")),
    (events.LandingRefused(model.Refusal("No")), dict.fromkeys(QUEUE, "ready") | {"queued to merge": "failed"}),
    (
        events.LandingRefused(model.Refusal("Locked", excuse="later")),
        dict.fromkeys(QUEUE, "ready") | {"queued to merge": "stopped"},
    ),
    (events.RepairNeeded("Conflict"), dict.fromkeys(QUEUE[:2], "building")),
    (events.WorkLanded(LANDED), dict.fromkeys([*OPEN, "given up", "rejected"], "landed")),
    (events.WorkReverted("c"), {"landed": "reverted"}),
    (events.ParentRejected(), {"stacked": "waiting"}),
    (events.Superseded(2), dict.fromkeys(OPEN, "done")),
    (events.Abandoned(), dict.fromkeys(OPEN, "rejected")),
    (
        events.Interrupted("killed"),
        dict.fromkeys(QUEUE, "ready") | {"building": "stopped", "queued to merge": "stopped"},
    ),
]


@pytest.mark.parametrize(("event", "results"), TABLE, ids=[type(event).__name__ for event, _ in TABLE])
def test_an_event_fits_only_its_own_states(event, results):
    found = {}
    for name, before in CHANGES.items():
        try:
            after = transition(before, event)
        except MovedOn:
            continue
        assert after.version == before.version + 1
        found[name] = after.state_name
    assert found == results


def test_only_one_process_holds_a_change_and_none_lets_go_of_work_under_way():
    for event in (events.Claimed(model.Worker(2, 0)), events.Released()):
        with pytest.raises(MovedOn):
            transition(CHANGES["building"], event)


def test_a_stop_is_told_from_a_kill_and_the_answer_can_be_given_again():
    stopped = transition(transition(CHANGES["building"], events.StopRequested()), events.Interrupted("killed"))
    assert (stopped.state, stopped.worker, stopped.unfinished_answer) == (model.Stopped("person"), None, "accept")


@pytest.mark.parametrize("unattended", [False, True])
def test_a_repair_lands_only_if_nobody_was_to_see_the_work(unattended):
    queued = replace(CHANGES["queued"], state=replace(QUEUED, unattended=unattended))
    assert transition(queued, events.RepairNeeded("Conflict")).repair.lands == unattended


def test_the_driver_gives_up_only_the_worktree_of_its_own_failed_attempt():
    assigned = replace(CHANGES["failed"], assignment=model.Assignment({"0001": "digest"}))
    counted = transition(assigned, events.AttemptCounted(discard=True, why="No"))
    assert (counted.has_ended, counted.worktree, counted.assignment) == (True, None, None)
    assert transition(assigned, events.Claimed(model.Worker(2, 0))).assignment.taken_over
