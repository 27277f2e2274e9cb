"""A script that calls a released bus-dev keeps working."""

import json

import pytest

from pinning import RELEASES
from pinning.flags import commands
from pinning.replay import differences, is_implied, replay


def distinct_scenarios():
    """Each recorded scenario, less those whose results another release's record of it holds too."""
    kept = []
    for release in RELEASES:
        for name, steps in json.loads((release / "scenarios.json").read_text()).items():
            if any(is_implied(steps, other) for _, other in kept):
                continue
            kept = [(label, other) for label, other in kept if not is_implied(other, steps)]
            kept.append((f"{release.name}-{name.replace(' ', '-')}", steps))
    return [pytest.param(steps, id=label) for label, steps in kept]


@pytest.mark.parametrize("steps", distinct_scenarios())
def test_commands_answer_as_they_did(repo, steps):
    assert list(replay(repo, steps)) == []


def test_help_still_offers_each_command_and_flag(repo):
    today = commands(repo)
    for release in RELEASES:
        for name, flags in json.loads((release / "flags.json").read_text())["commands"].items():
            assert name in today
            assert set(flags) <= set(today[name]), name


@pytest.mark.parametrize(
    ("change", "implied"),
    [
        ({}, True),
        ({"stdout": {"id": 1, "more": 2}}, True),
        ({"stdout": {"id": 2}}, False),
        ({"code": 1}, False),
        ({"run": "status --json"}, False),
    ],
)
def test_a_scenario_is_skipped_only_for_one_that_holds_all_of_it(change, implied):
    step = {"run": "runs show --json", "hold": "json", "code": 0, "stdout": {"id": 1}}
    assert is_implied([step], [step | change]) is implied


@pytest.mark.parametrize(
    ("recorded", "complaint"),
    [
        ({"code": 1, "hold": "exact", "stdout": ["stage\n", "commit\n"]}, "exits 0, not 1"),
        ({"code": 0, "hold": "exact", "stdout": ["stage\n"]}, "stdout was"),
        ({"code": 0, "hold": "lines", "stdout": ["commit\n", "stage\n"]}, "out of order"),
        ({"code": 0, "hold": "json", "stdout": []}, "not JSON"),
    ],
)
def test_another_answer_is_named(repo, recorded, complaint):
    (found,) = replay(repo, [{"run": "pipeline preview snapshot", **recorded}])
    assert complaint in found


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        ({"id": 1}, {"id": 1, "more": 2}, True),
        ({"id": 1}, {"number": 1}, False),
        ({"id": 1}, {"id": "1"}, False),
        ({"ok": True}, {"ok": 1}, False),
        ([{"status": "ok"}], [{"status": "fine"}], False),
        ({"reason": "a"}, {"reason": "b"}, True),
        ({"reason": "a"}, {"reason": None}, False),
        ({"files": ["a"]}, {"files": ["a", "b"]}, False),
        ({"steps": [{"name": "a"}]}, {"steps": [{"name": "b"}, {"name": "a", "kind": "agent"}]}, True),
        ({"steps": [{"name": "a"}]}, {"steps": [{"name": "b"}]}, False),
    ],
)
def test_json_may_grow_and_be_reworded_but_not_otherwise_change(old, new, allowed):
    assert (list(differences(old, new)) == []) is allowed
