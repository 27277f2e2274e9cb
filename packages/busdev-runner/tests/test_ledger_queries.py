"""The queries that stay quick however many runs there are."""

import pytest

from busdev_runner import Failure
from busdev_runner.ledger.ledger import Ledger, StateEnd
from busdev_runner.ledger.records import Total


def test_runs_come_a_page_at_a_time(tmp_path):
    ledger = Ledger(tmp_path)
    for _ in range(5):
        ledger.insert("runs", command="work")
    assert [[run.id for run in ledger.runs_before(before, 2)] for before in (None, 4, 2)] == [[5, 4], [3, 2], [1]]


def test_facts_are_found_by_their_whole_keys(tmp_path):
    ledger = Ledger(tmp_path)
    for key, ended in {"9": None, "10": None, "11": 0, "11/flow/3": None}.items():
        ledger.remember("launch", key, {"ended": ended})
    assert ledger.facts_among("launch", [11, 12]) == {"11": {"ended": 0}}


def test_totals_count_each_call_in_one_span_and_keep_an_unknown_cost_unknown(tmp_path):
    ledger = Ledger(tmp_path)
    for at, executor, usd in [(9, "a", 8), (10, "a", 1), (19, "a", 2), (19, "b", None), (20, "a", 4), (40, "a", 8)]:
        ledger.insert("attempts", started_at=at, executor=executor, cost_usd=usd, input_tokens=5, output_tokens=usd)
    assert ledger.totals([10, 20, 30, 40]) == [
        [Total("a", 2, 0, 13, 3), Total("b", 1, 1, 5, None)],
        [Total("a", 1, 0, 9, 4)],
        [],
    ]


def test_a_state_ends_together_with_its_checkpoint_or_not_at_all(tmp_path):
    ledger = Ledger(tmp_path / "bus-dev")
    ending = StateEnd(ledger.insert("states", run=1, name="implement"), {"outcome": "ok"})

    with pytest.raises(Failure):
        ledger.remember("checkpoint", object(), "check", ending=ending)
    assert ledger.states(1)[0].outcome is None

    ledger.remember("checkpoint", "1/", "check", ending=ending)
    assert (ledger.states(1)[0].outcome, ledger.fact("checkpoint", "1/")) == ("ok", "check")
