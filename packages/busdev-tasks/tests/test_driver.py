import pytest

from busdev_tasks import Board, Card, TaskError, decide, next_step, read_board, read_sdlc_board, read_sdlc_checks

BUSY = Board([Card("2", "b", "qa", "go b"), Card("1", "a", "review", "go a")], {"m": ["3"]})
IDLE = {"action": "idle", "reason": "no actionable work found"}


def test_the_waterfall_takes_the_first_level_that_applies():
    signals = {"lock_age_mins": 119, "wait_reason": "agent run in progress", "failed_checks": ("test",)}
    assert decide(BUSY, **signals).data == {"action": "waiting", "lock_age_mins": 119}
    signals["lock_age_mins"] = 120
    assert decide(BUSY, **signals).data == {"action": "waiting", "reason": "agent run in progress"}
    assert decide(BUSY, failed_checks=["test"]).data == {"action": "quality_failing", "failed_checks": ["test"]}
    assert decide(BUSY).data == {"action": "feature_advanced", "slug": "a", "phase": "review", "directive": "go a"}
    assert decide(Board([], {"l": [], "m": ["3"]})).data == {"action": "wave_started", "milestone": "m"}
    assert decide(Board([])).data == IDLE


@pytest.fixture
def feature(put):
    """Writes feature N of milestone m, with tasks N0, N1 and so on in the given statuses."""
    put("docs/milestones/m.md", "---\nname: M\n---\n")

    def write(number, status, *tasks, front="", goal="x"):
        body = f"## Goal\n{goal}\n## Scope\nx\n## Acceptance Criteria\nx\n"
        put(f"docs/features/F{number}_s{number}.md", f"---\nstatus: {status}\nmilestone: m\n{front}\n---\n{body}")
        for index, task in enumerate(tasks):
            fields = "name: skip:autonomous\nstatus: backlog" if task == "marker" else f"status: {task}"
            put(f"docs/tasks/00{number}{index}_t.md", f"---\nfeature_id: F{number}\n{fields}\n---\n")

    return write


@pytest.mark.parametrize(
    ("status", "tasks", "options", "expected"),
    [
        ("backlog", ["todo"], {"goal": "<!-- later -->"}, ("draft", None)),
        ("backlog", ["marker", "cancelled"], {}, ("specified", None)),
        ("backlog", ["todo", "backlog"], {}, ("planned", None)),
        ("backlog", ["todo"], {"front": "dependencies: [F9]"}, ("planned", None)),
        ("backlog", ["todo", "marker", "cancelled"], {}, ("ready", None)),
        ("active", ["todo\ndependencies: [11]", "wip"], {}, ("implementation", "run task 0011")),
        ("active", ["done", "blocked", "backlog"], {}, ("implementation", None)),
        ("active", ["done", "cancelled"], {}, ("implementation", "move to verifying")),
        ("active", ["done", "a: b"], {}, ("implementation", None)),
        ("verifying", [], {"front": "review: waived"}, ("audit", "do the audit")),
        ("verifying", ["todo"], {"front": "review: fail\nfailed_reviews: 2"}, ("review", "move to active")),
        ("verifying", ["todo"], {"front": "review: fail\nfailed_reviews: 3"}, ("review", None)),
        ("verifying", [], {"front": "review: pass\naudit: pass\nqa: pass"}, ("qa", "move to done")),
        ("blocked", ["todo"], {}, ("blocked", None)),
        ("done", [], {}, ("released", None)),
    ],
)
def test_the_phase_and_directive_follow_from_the_files(store, feature, status, tasks, options, expected):
    feature(1, status, *tasks, **options)
    project = store.project()

    step = next_step(project, project.find("feature", "F1"))

    assert (step.phase, step.directive) == expected


def test_held_features_are_listed_and_starve_no_other(store, feature, put):
    feature(1, "active", "todo", "marker")
    feature(2, "blocked", "todo")
    for number in (3, 4, 5, 6):
        feature(number, "active", "todo")
    put("docs/features/F7_s7.md", "torn")
    put("docs/tasks/0099_other.md", "---\nfeature_id: F2\nname: a: b\n---\n")

    board = read_board(store.project(), holds={"F3": "paused", "0040": "parked"}, uncommitted={"docs/tasks/0050_t.md"})
    decision = decide(board)

    assert (decision.card.id, decision.data["directive"]) == ("F6", "bus-dev feature advance F6")
    assert [entry["reason"] for entry in decision.data["skipped"]] == [
        "held by task 0011 (skip:autonomous)",
        "blocked",
        "paused",
        "parked",
        "docs/tasks/0050_t.md is not committed",
        "docs/features/F7_s7.md has no front matter",
    ]


def test_a_wave_starts_the_ready_features_once_no_other_can_advance(store, feature):
    feature(1, "active", "todo")
    feature(2, "backlog", "todo")
    feature(3, "backlog", "todo", front="dependencies: [F1]")
    feature(4, "backlog", "todo", "marker")
    assert decide(read_board(store.project())).data["action"] == "feature_advanced"
    assert decide(read_board(store.project(), holds={"F1": "parked"})).milestone == "m"
    assert read_board(store.project()).waves == {"m": ["F2"]}

    feature(1, "done", "done")

    assert read_board(store.project()).waves == {"m": ["F2", "F3"]}


@pytest.mark.parametrize(("task", "tell"), [("blocked", "now"), ("todo\ndependencies: [20]", "idle")])
def test_a_feature_with_no_ready_task_does_not_stop_the_wave(store, feature, task, tell):
    feature(1, "active", task)
    feature(2, "backlog", "todo")

    board = read_board(store.project())

    assert (decide(board).milestone, board.cards[0].tell) == ("m", tell)


def test_a_ready_feature_says_what_is_wrong_with_its_milestone(store, feature, put):
    def skipped(**options):
        decision = decide(read_board(store.project(), **options))
        assert decision.milestone is None
        return decision.data["skipped"][0]["reason"]

    feature(1, "backlog", "todo")
    assert skipped(uncommitted={"docs/milestones/m.md"}) == "docs/milestones/m.md is not committed"
    put("docs/milestones/m.md", "torn")
    assert skipped() == "docs/milestones/m.md has no front matter"
    (store.root / "docs/milestones/m.md").unlink()
    assert skipped() == 'there is no milestone "m"'


@pytest.mark.parametrize(
    ("fields", "advances"),
    [
        ("tasks:\n- {title: 'skip:autonomous: wait', status: completed}\nblockers: []\narchived: false", True),
        ("comments:\n- flag: fyi\n- flag: null", True),
        ("tasks:\n- {title: 'skip:autonomous: wait', status: pending}", False),
        ("blockers: [legal]", False),
        ("comments:\n- flag: question", False),
        ("comments:\n- flag: blocker", False),
        ("archived: true", False),
        ("a: b: c", False),
    ],
)
def test_an_sdlc_feature_advances_unless_it_is_held(store, put, fields, advances):
    put(".sdlc/features/a/manifest.yaml", f"\ufeffslug: a\r\nphase: implementation\r\n{fields}")
    put(".sdlc/features/b/manifest.yaml", "slug: b\nphase: qa\n")

    assert decide(read_sdlc_board(store.root)).data["directive"] == f"/sdlc-next {'a' if advances else 'b'}"


@pytest.mark.parametrize(
    ("milestone", "starts"),
    [
        ("features: [planned, ready, released]\nreleased_at: null", True),
        ("features: [planned, draft]", False),
        ("features: [planned, absent]", False),
        ("features: [released]", False),
        ("features: [ready]\nskipped_at: 2026-01-01T00:00:00Z", False),
    ],
)
def test_an_sdlc_wave_needs_every_unreleased_feature_planned(store, put, milestone, starts):
    for phase in ("planned", "ready", "released", "draft"):
        put(f".sdlc/features/{phase}/manifest.yaml", f"slug: {phase}\nphase: {phase}\n")
    put(".sdlc/milestones/v1/manifest.yaml", f"slug: v1\n{milestone}\n")

    expected = {"action": "wave_started", "milestone": "v1"} if starts else IDLE
    assert decide(read_sdlc_board(store.root)).data == expected


def test_sdlc_checks_are_read_and_a_malformed_one_is_an_error(store, put):
    assert read_sdlc_checks(store.root) == []
    put(".sdlc/tools/quality-check/config.yaml", "checks:\n- name: test\n  script: true\n")
    assert read_sdlc_checks(store.root) == [("test", "true")]

    put(".sdlc/tools/quality-check/config.yaml", "checks:\n- name: test\n")
    with pytest.raises(TaskError, match="without a name or a script"):
        read_sdlc_checks(store.root)
