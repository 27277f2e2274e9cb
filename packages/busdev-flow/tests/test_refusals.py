"""Where a flow goes when a Git hook refuses a commit."""

from busdev_flow import Policy, Result, advance, load_flow, maker_of, problems, start

STATES = {
    "make": {"agent": "implement", "ok": "commit"},
    "commit": {"run": "commit", "ok": "done", "refused": "tidy"},
    "tidy": {"run": "tidy", "keep_failure": True, "ok": "fix"},
    "fix": {"agent": "fix", "ok": "commit"},
}


def at_commit():
    flow = load_flow({"start": "make", "states": STATES}, "flow")
    assert problems(flow) == []
    return advance(start(flow, {}, Policy()), Result("ok"))


def test_only_a_refusal_takes_its_edge():
    assert advance(at_commit(), Result("fail", "no key")).state == "failed"
    assert advance(at_commit(), Result("fail", "too long", refused=True)).state == "tidy"


def test_the_refusal_outlasts_a_state_that_keeps_it():
    fixing = advance(advance(at_commit(), Result("fail", "too long", refused=True)), Result("ok"))
    assert (fixing.state, fixing.failure) == ("fix", ("commit", "too long"))
    assert maker_of(fixing) == "make"


def test_the_edge_must_name_a_state():
    flow = load_flow({"start": "commit", "states": {"commit": STATES["commit"]}}, "flow")
    assert problems(flow) == ['state commit: refused names no state or ending: "tidy"']
