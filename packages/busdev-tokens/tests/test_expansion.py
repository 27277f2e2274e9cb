from itertools import combinations

import pytest
from hypothesis import given, settings, strategies as st

from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS, Catalog

CYCLE = "spec plan work e2e stage commit"
seeded = settings(derandomize=True, database=None, deadline=None)
builtins = st.sampled_from([*OPERATIONS, *BUILTIN_PIPELINES])


@pytest.mark.parametrize(
    ("typed", "steps"),
    [
        ("plan spec work", "plan spec work"),
        ("snapshot", "stage commit"),
        ("refresh", "spec plan stage commit"),
        ("round", "work e2e stage commit"),
        ("cycle", CYCLE),
        ("iterate", CYCLE),
        ("iterate iterate iterate", " ".join([CYCLE] * 3)),
        ("commit commit @commit", "commit"),
        ("plan work plan", "plan work"),
        ("commit snapshot", "commit stage commit"),
        ("snapshot commit", "stage commit commit"),
        ("test test", "test test"),
        ("twice twice", "test work test work"),
    ],
)
def test_normalization(project, typed, steps):
    project.define("test.sh")
    project.define("twice.yml", "[test, work, test]")
    assert project.steps(typed) == steps


@pytest.mark.parametrize(
    ("typed", "noted"),
    [
        ("commit commit", []),
        ("iterate", []),
        ("wraps", []),
        ("beside", []),
        ("plan work plan plan work plan", ["plan", "work"]),
        ("apart apart", ["plan"]),
    ],
)
def test_a_dropped_step_is_noted_unless_it_was_beside_its_twin(project, typed, noted):
    project.preferences |= {"wraps": ["iterate"], "beside": ["plan", "plan"], "apart": ["plan", "work", "plan"]}
    assert [note.split('"')[1] for note in project.catalog.expand(typed.split()).notes] == noted


@st.composite
def pipelines_and_tokens(draw):
    pipelines = {}
    token = builtins | builtins.map("@{}".format)
    for number in range(draw(st.integers(0, 4))):
        pipelines[f"p{number}"] = draw(st.lists(token, min_size=1, max_size=4))
        token = token | st.just(f"p{number}")
    return pipelines, draw(st.lists(token, min_size=1, max_size=6))


def names(pipelines, tokens):
    return [step.name for step in Catalog(None, pipelines).expand(tokens).steps]


def flatten(pipelines, token):
    name = token.removeprefix("@")
    if name in pipelines:
        return [step for inner in pipelines[name] for step in flatten(pipelines, inner)]
    return list(BUILTIN_PIPELINES[name].steps) if name in BUILTIN_PIPELINES else [name]


@seeded
@given(pipelines_and_tokens())
def test_one_token_gives_each_step_once_in_order_of_first_appearance(case):
    pipelines, (token, *_) = case
    flat = flatten(pipelines, token)
    assert names(pipelines, [token]) == sorted(set(flat), key=flat.index)


@seeded
@given(pipelines_and_tokens())
def test_one_more_token_adds_its_own_steps_unless_it_is_an_operation_typed_before(case):
    pipelines, (*before, last) = case
    name = last.removeprefix("@")
    merged = name in OPERATIONS and bool({name, f"@{name}"} & set(before))
    start = names(pipelines, before) if before else []
    assert names(pipelines, [*before, last]) == start + ([] if merged else names(pipelines, [last]))


def test_a_user_pipeline_overrides_a_built_in_and_at_forces_the_built_in(project):
    project.define("cycle.yml", "- @round\n- plan\n")
    project.define("round.prefs", ["e2e"])
    assert project.steps("round") == "e2e"
    assert project.steps("cycle") == "work e2e stage commit plan"
    assert project.steps("@cycle") == project.steps("iterate") == CYCLE


@pytest.mark.parametrize("file", ["x.txt", "x.sh", "x.yml", "x.prefs"])
def test_at_never_means_a_users_definition(project, file):
    project.define(file)
    assert '"@x" is not a built-in' in project.refusal("@x")


@pytest.mark.parametrize("file", ["commit.txt", "commit.sh", "commit.yml", "commit.prefs"])
def test_an_operation_cannot_be_shadowed(project, file):
    project.define(file)
    assert [(step.name, step.kind) for step in project.catalog.expand(["commit"]).steps] == [("commit", "operation")]
    assert not project.catalog.defines("commit")
    assert "is ignored" in str(project.catalog.entries().notes[0])


@pytest.mark.parametrize(("one", "other"), list(combinations(["x.txt", "x.sh", "x.yml", "x.prefs"], 2)))
def test_two_kinds_of_one_name_are_ambiguous(project, one, other):
    project.define(one)
    project.define(other)
    message = project.refusal("x")
    assert "ambiguous" in message
    assert one in message
    assert other.replace("x.prefs", "bus-dev.pipeline.x") in message


@pytest.mark.parametrize(
    ("pipelines", "path"),
    [({"a": ["a"]}, "a -> a"), ({"a": ["b"], "b": ["work", "c"], "c": ["b"]}, "a -> b -> c -> b")],
)
def test_a_cycle_shows_its_path(project, pipelines, path):
    project.preferences |= pipelines
    assert path in project.refusal("a")


def test_an_override_that_names_itself_is_told_of_at(project):
    project.define("round.yml", "- round\n")
    assert '"@round"' in project.refusal("round")


def test_depth_is_limited_whichever_pipeline_was_read_first(project):
    project.preferences |= {f"p{n}": [f"p{n - 1}" if n > 1 else "work"] for n in range(1, 2000)}
    assert project.steps("p32") == "work"
    for typed in ("p33", "p20 p33", "p1999"):
        assert "limit of 32" in project.refusal(typed)


def test_length_is_limited_before_merging(project):
    project.preferences |= {f"p{n}": [f"p{n - 1}" if n > 1 else "work"] * 10 for n in range(1, 30)}
    assert project.steps("p4") == "work"
    for typed in ("p4 work", "p29"):
        assert "limit of 10,000" in project.refusal(typed)


def test_an_empty_pipeline_adds_nothing_but_a_run_needs_a_step(project):
    project.preferences |= {f"p{n}": [f"p{n - 1}"] * 10 if n else [] for n in range(30)}
    assert project.steps("p29 work") == "work"
    assert "no step" in project.refusal("p29")


@pytest.mark.parametrize(
    ("file", "token", "hint"),
    [
        ("test.sh", "tset", 'did you mean "test" (.bus/dev/test.sh)?'),
        ("test.sh", "Test", 'did you mean "test"'),
        ("x.yaml", "x", ".bus/dev/x.yaml"),
        ("X.yml", "x", ".bus/dev/X.yml"),
        ("X.yml", "X", ".bus/dev/X.yml"),
        ("x.md", "x", ".bus/dev/x.md"),
        ("x.bat", "x", "another platform"),
        ("x.sh", "comit", 'did you mean "commit"?'),
        ("x.sh", "docter", 'did you mean "doctor"?'),
        ("x.sh", "doctor", "is a command"),
        ("x.sh", "../dev/x", "`bus-dev list`"),
    ],
)
def test_an_unknown_token_gets_the_likeliest_hint(project, file, token, hint):
    project.define(file)
    assert hint in project.refusal(token, also_suggest=["doctor"]).partition("hint:")[2]


def test_an_unknown_token_names_the_pipeline_that_uses_it(project):
    project.define("ci.yml", "- nothing\n")
    assert '"nothing", used in .bus/dev/ci.yml,' in project.refusal("ci")


def test_a_message_stays_on_one_line(project):
    assert "\x1b" not in project.refusal("a\x1b[2Jb")
