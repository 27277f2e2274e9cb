import json

import pytest
from hypothesis import given, settings, strategies as st

from busdev_flow import Checkpoint, FlowError, Policy, Result, advance, command_line, load_flow, reopen, start

OK, FAIL = Result("ok"), Result("fail", "it broke")


def flow_of(variables=None, **states):
    return load_flow({"vars": variables, "start": next(iter(states)), "states": states}, "test")


def after(point, *results):
    for result in results:
        point = advance(point, result)
    return point


FIXING = flow_of(test={"run": "test", "ok": "done", "fail": "fix"}, fix={"agent": "fix", "visits": 2, "ok": "test"})


def test_a_state_reached_by_fail_is_given_the_output():
    point = after(start(FIXING, {}, Policy()), FAIL)
    assert (point.state, point.failure) == ("fix", ("test", "it broke"))
    assert advance(point, OK).failure is None


def test_going_past_visits_fails_the_flow():
    point = after(start(FIXING, {}, Policy()), FAIL, OK, FAIL, OK, FAIL)
    assert (point.state, point.reason) == ("failed", "fix already ran twice, which is its limit")


def test_a_failed_flow_reopens_where_it_failed_with_fresh_bounds():
    point = reopen(after(start(FIXING, {}, Policy()), FAIL, OK, FAIL, OK, FAIL))
    assert point.state == "test"
    assert advance(point, FAIL).state == "fix"


def test_a_finished_flow_neither_advances_nor_reopens():
    point = after(start(FIXING, {}, Policy()), OK)
    for attempt in (lambda: advance(point, OK), lambda: reopen(point)):
        with pytest.raises(FlowError, match="ended as done"):
            attempt()


@pytest.mark.parametrize(("outcome", "ending"), [("error", "failed"), ("cancel", "cancelled")])
def test_an_error_or_a_cancel_takes_no_fail_edge(outcome, ending):
    assert advance(start(FIXING, {}, Policy()), Result(outcome)).state == ending


def test_a_loop_with_no_visits_meets_the_bound_of_the_whole_flow():
    point = start(flow_of(a={"run": "a", "ok": "a", "fail": "done"}), {}, Policy())
    assert "limit of 200" in after(point, *[OK] * 200).reason


def test_a_loop_of_gates_that_all_pass_meets_it_too():
    assert start(flow_of(a={"gate": "objective", "ok": "a", "fail": "done"}), {}, Policy(auto=True)).state == "failed"


@pytest.mark.parametrize(
    ("policy", "passed"),
    [
        (Policy(), []),
        (Policy(approve_taste=True), []),
        (Policy(auto=True), ["objective"]),
        (Policy(auto=True, approved=("other",)), ["objective"]),
        (Policy(auto=True, approved=("gate",)), ["objective", "taste"]),
        (Policy(auto=True, approve_taste=True, approved=("gate",)), ["objective", "taste"]),
    ],
)
def test_gate_policy(policy, passed):
    kinds = ("objective", "taste", "irreversible")
    assert [kind for kind in kinds if start(flow_of(gate={"gate": kind, "ok": "done"}), {}, policy).ended] == passed


def test_a_skipped_state_hands_on_the_result_that_it_was_given():
    flow = flow_of(
        {"wanted": False},
        first={"run": "a", "ok": "maybe", "fail": "maybe"},
        maybe={"run": "b", "when": {"wanted": True}, "ok": "done", "fail": "cancelled"},
    )
    point = start(flow, {}, Policy())
    assert advance(point, OK).state == "done"
    assert advance(point, FAIL).state == "cancelled"
    assert advance(point, Result("ok", saved={"wanted": "True"})).state == "maybe"


@pytest.mark.parametrize(("values", "complaint"), [({}, "needs a value"), ({"gaol": "x"}, 'did you mean "goal"')])
def test_values_must_fit_the_variables(values, complaint):
    with pytest.raises(FlowError, match=complaint):
        start(flow_of({"goal": None}, a={"run": "a", "ok": "done"}), values, Policy())


@settings(derandomize=True, database=None, deadline=None)
@given(st.text())
def test_a_value_stays_one_word(value):
    assert command_line("say '{{ a }}' x={{a}}", {"a": value}) == ["say", value, f"x={value}"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([OK, FAIL]), max_size=8))
def test_a_stored_checkpoint_goes_on_as_the_original_would(results):
    point = stored = start(FIXING, {}, Policy(auto=True))
    for result in results:
        if not point.ended:
            point = advance(point, result)
            stored = advance(Checkpoint.model_validate(json.loads(json.dumps(stored.dump()))), result)
    assert stored == point


def test_a_failed_flow_reopens_at_the_failed_states_resume():
    flow = flow_of(close={"run": "close", "ok": "commit"}, commit={"run": "commit", "ok": "done", "resume": "close"})
    assert reopen(after(start(flow, {}, Policy()), OK, FAIL)).state == "close"


def test_a_variable_with_choices_takes_no_other_value():
    data = {"vars": {"design": "auto"}, "choices": {"design": ["auto", "skip"]}, "start": "a"}
    flow = load_flow(data | {"states": {"a": {"run": "x", "ok": "done"}}}, "test")
    assert start(flow, {"design": "Skip"}, Policy()).vars == {"design": "Skip"}
    with pytest.raises(FlowError, match='"force" is not a value for "design"'):
        start(flow, {"design": "force"}, Policy())
