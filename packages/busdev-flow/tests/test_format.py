import pytest

from busdev_flow import FlowError, load_flow, mermaid, problems


def load(**states):
    return load_flow({"vars": {"goal": None}, "start": "a", "states": states}, "x.yml")


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ({"run": "a"}, "states.a.ok is missing"),
        ({"ok": "done"}, "exactly one of agent, run and gate"),
        ({"run": "a", "gate": "taste", "ok": "done"}, "exactly one of agent, run and gate"),
        ({"run": "a", "ok": "done", "vists": 2}, 'did you mean "visits"'),
        ({"run": "a", "ok": "done", "may_change": []}, "`may_change` is for agent states"),
        ({"gate": "maybe", "ok": "done"}, "'objective', 'taste' or 'irreversible'"),
        ({"agent": "a", "ok": "done", "visits": 0}, "states.a.visits should be greater"),
        ({"agent": "a", "ok": "done", "save": {"section": "Design"}}, "`section` and `of` go together"),
        ("run a", "states.a should be a mapping"),
    ],
)
def test_a_malformed_state_is_named(state, complaint):
    with pytest.raises(FlowError, match=r"^x\.yml: ") as caught:
        load(a=state)
    assert complaint in str(caught.value)


@pytest.mark.parametrize(
    ("states", "complaint"),
    [
        ({"a": {"run": "x", "ok": "dnoe"}}, 'state a: ok names no state or ending: "dnoe" (did you mean "done"?)'),
        ({"b": {"run": "x", "ok": "done"}}, 'start names no state: "a"'),
        ({"a": {"run": "x {{gaol}}", "ok": "done"}}, 'state a: unknown variable "gaol" (did you mean "goal"?)'),
        ({"a": {"run": "x", "when": {"z": 1}, "ok": "done"}}, 'state a: unknown variable "z"'),
        ({"a": {"run": "x 'y", "ok": "done"}}, "state a: run cannot be split into words: no closing quotation"),
        ({"a": {"run": "x", "ok": "done"}, "b": {"run": "x", "ok": "a"}}, "state b: no way in"),
        ({"a": {"run": "x", "ok": "a"}}, "state a: no way out to an ending"),
        (
            {"a": {"run": "x", "ok": "done"}, "done": {"run": "x", "ok": "a"}},
            "state done: that is the name of an ending",
        ),
    ],
)
def test_problems(states, complaint):
    assert problems(load(**states)) == [complaint]


def test_saved_and_provided_variables_are_known():
    flow = load(
        a={"run": "x {{HERE}}", "save": "answer", "ok": "b"}, b={"gate": "Taste", "ask": "{{answer}}", "ok": "done"}
    )
    assert problems(flow, ["HERE"]) == []


def test_mermaid_keeps_names_and_values_as_text():
    flow = load(
        a={"agent": "x", "when": {"goal": '"]'}, "ok": "end", "fail": "failed"}, end={"gate": "taste", "ok": "done"}
    )
    assert mermaid(flow).splitlines()[1:] == [
        '  s_a("a (if goal = #34;#93;)")',
        '  s_end{"end (taste)"}',
        '  s_done(("done"))',
        '  s_failed(("failed"))',
        "  s_a --> s_end",
        "  s_a -. fail .-> s_failed",
        "  s_end --> s_done",
    ]
