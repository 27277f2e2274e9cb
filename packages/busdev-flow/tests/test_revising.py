import pytest

from busdev_flow import FlowError, Policy, Result, advance, failed_review, load_flow, maker_of, overrule, revise, start

STATES = {
    "design": {"agent": "design", "save": "design", "ok": "build"},
    "build": {"agent": "implement", "ok": "check"},
    "check": {"run": "check", "ok": "review", "fail": "fix"},
    "fix": {"agent": "fix", "visits": 1, "ok": "check"},
    "review": {"agent": "review", "save": {"field": "result", "var": "review"}, "ok": "approve", "fail": "fix"},
    "approve": {"gate": "taste", "ok": "done"},
}


def after(*outcomes, first="design"):
    point = start(load_flow({"start": first, "states": STATES}, "test"), {}, Policy())
    for outcome in outcomes:
        point = advance(point, Result(outcome))
    return point


@pytest.mark.parametrize(
    ("outcomes", "maker"),
    [
        ("", "design"),
        ("ok", "build"),
        ("ok ok fail", "build"),
        ("ok ok fail ok ok ok", "build"),
        ("ok ok ok ok ok", "build"),
    ],
)
def test_the_maker_is_no_review_and_no_fix(outcomes, maker):
    assert maker_of(after(*outcomes.split())) == maker


def test_a_revision_goes_back_to_the_maker_with_fresh_bounds():
    point = after("ok", "ok", "fail", "ok", "ok", "ok", "revise")
    assert (point.state, point.visits, point.history[-1]) == ("build", {"build": 1}, ("approve", "revise"))
    assert revise(after("ok", "ok", "ok", "ok", "ok")).state == "build"


def test_with_no_maker_there_is_nothing_to_revise():
    with pytest.raises(FlowError, match="anything to revise"):
        revise(after(first="approve"))


def test_only_a_review_can_be_overruled():
    point = after("ok", "ok", "ok", "fail", "ok", "ok", "fail")
    assert (failed_review(point), overrule(point).state) == ("review", "approve")
    for other in (after("ok", "ok", "fail", "ok", "fail"), after("ok", "ok", "ok", "error")):
        with pytest.raises(FlowError, match="no review"):
            overrule(other)
