import json
from itertools import product

import pytest

from busdev_tasks import (
    TaskError,
    check,
    create_batch,
    create_feature,
    create_milestone,
    create_task,
    record_review,
    transition,
    withdraw,
    write_section,
)

STATUSES = ["backlog", "todo", "wip", "testing", "blocked", "done", "cancelled"]
ALLOWED = """backlog>todo todo>wip wip>testing testing>done todo>blocked wip>blocked testing>blocked blocked>todo
    blocked>wip blocked>testing testing>wip done>wip backlog>cancelled todo>cancelled wip>cancelled testing>cancelled
    blocked>cancelled"""
SECTIONS = ["Background", "Acceptance Criteria", "Design", "Plan", "Solution", "Testing", "Review"]


def complete(status, front="", **bodies):
    sections = "".join(f"### {name}\n{bodies.get(name, 'a.py:1')}\n" for name in SECTIONS)
    return f"---\nname: x\nstatus: {status}\n{front}---\n{sections}"


def codes(store, reference, entering=None):
    return [finding.code for finding in check(store, "task", reference, entering)[0].findings]


def test_a_task_moves_only_along_the_lifecycle(store, put):
    moved = set()
    for old, new in product(STATUSES, repeat=2):
        put("docs/tasks/0001_x.md", complete(old))
        try:
            if transition(store, "task", "1", new, force_reason="test" if new == "done" else None):
                moved.add(f"{old}>{new}")
        except TaskError as error:
            assert "cannot go from" in str(error)

    assert moved == set(ALLOWED.split())


def test_blocked_is_no_way_round_the_dependencies(store, put):
    put("docs/tasks/0001_x.md", complete("todo"))
    put("docs/tasks/0002_x.md", complete("blocked", "dependencies: [1]\n"))

    with pytest.raises(TaskError, match="dependency 0001 is todo"):
        transition(store, "task", "2", "testing")


@pytest.mark.parametrize(
    ("solution", "located"),
    [("`src/a.py:10-20`", True), ("Makefile:3", True), ("at 10:30", False), ("http://host:80", False), ("a.py", False)],
)
def test_a_solution_names_a_file_and_line(store, put, solution, located):
    put("docs/tasks/0001_x.md", complete("wip", Solution=f"{solution} <!-- b.py:1 -->"))

    assert codes(store, "1", "testing") == ([] if located else ["location"])


def test_an_open_question_keeps_a_task_in_backlog(store, add_task):
    task = add_task(qa="- [x] Closed\n- [ ] Which format?")

    with pytest.raises(TaskError, match="Which format"):
        transition(store, "task", task, "todo")


def test_check_finds_cycles_doubled_sections_and_warnings(store, put):
    put("docs/tasks/0001_x.md", complete("todo", "dependencies: [2]\n"))
    put("docs/tasks/0002_x.md", complete("todo", "dependencies: 1\n") + "## plan:\nAgain\n")
    links = "[gone](../gone.md) [here](0001_x.md#top) [web](https://example.com) `a[0](b)`"
    put("docs/tasks/0003_x.md", complete("done", "dependencies: [1]\nestimate_hours: 16.5\n", Plan=links))

    assert codes(store, "1") == ["cycle"]
    assert codes(store, "2") == ["cycle", "duplicate-section"]
    assert codes(store, "3") == ["unverified", "estimate", "dangling-link"]


def test_a_marker_is_never_ready_and_closes_with_no_verdict(store, add_task):
    marker = add_task("Skip:Autonomous: wait")
    assert store.project().select_tasks(ready=True) == []

    assert transition(store, "task", marker, "done")
    assert codes(store, marker) == []


def test_an_agent_may_write_criteria_in_backlog_and_tick_them_later(store, as_agent, add_task):
    write_section(as_agent, "task", create_task(store, "Draft"), "Acceptance Criteria", "- [ ] Mine")
    task = add_task()

    write_section(as_agent, "task", task, "Acceptance Criteria", "* [x] It works.\n  verify: `test`")
    with pytest.raises(TaskError, match="may not change the criteria"):
        write_section(as_agent, "task", task, "Acceptance Criteria", "- [x] It works. verify: `lint`")


def test_withdrawing_a_done_task_keeps_its_base_and_reopening_renews_it(store, put):
    path = put("docs/tasks/0001_x.md", complete("done", "base_commit: old\ndone_forced: true\n"))
    withdraw(store, "1", "the commit failed")
    assert store.read(store.project().find("task", "1")).fields.keys().isdisjoint({"done_forced"})
    assert "status: testing\nbase_commit: old\n" in path.read_text()

    transition(store, "task", "1", "done", force_reason="test")
    transition(store, "task", "1", "wip")

    assert "base_commit: c1\n" in path.read_text()


def test_going_back_to_active_clears_the_reviews_and_keeps_the_count(store, add_feature):
    feature = add_feature("A")
    transition(store, "feature", feature, "active")
    with pytest.raises(TaskError, match="recorded while verifying"):
        record_review(store, feature, "review", "pass")
    transition(store, "feature", feature, "verifying")
    write_section(store, "feature", feature, "Review", "My notes.")
    record_review(store, feature, "review", "pass")
    for _ in range(2):
        record_review(store, feature, "audit", "fail", "A hole.")

    transition(store, "feature", feature, "active")

    entry = store.project().find("feature", feature)
    assert (entry.reviews, entry.failed_reviews) == (["", "", ""], 1)
    assert store.read(entry).section("Review") == "My notes.\n- Recorded as pass."


def test_a_features_missing_section_fails_only_a_transition_or_a_strict_check(store, put):
    put("docs/features/C_group.md", "---\nname: Group\nstatus: active\n---\n## Goal\nx\n## Scope\nx\n")

    (report,) = check(store, "feature")

    assert (report.passes(), report.passes(strict=True), report.missing) == (True, False, ("Acceptance Criteria",))
    assert not check(store, "feature", "C", "active")[0].passes()


def test_slugs_stay_short_and_name_one_file(store):
    create_feature(store, "Same")
    second = create_feature(store, "same!")
    task = create_task(store, "長" * 300)

    assert store.project().find("feature", second).slug == "same-f2"
    assert len(store.project().find("task", task).slug.encode()) == 60
    assert store.project().find("milestone", create_milestone(store, "README")).name == "README"
    with pytest.raises(TaskError, match="already a milestone"):
        create_milestone(store, "Readme")
    with pytest.raises(TaskError, match="limit of 300"):
        create_task(store, "a" * 301)


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ([], "at least 1 item"),
        ([{"name": "a"}] * 1001, "at most 1000"),
        ([{"name": "a"}, {"title": "b"}], "item 1 name: field required"),
        ([{"name": "a", "status": "done"}], "item 0 status: extra inputs"),
        ([{"name": "a", "dependencies": ["b"]}, {"name": "b", "dependencies": ["a"]}], "form a cycle"),
        ([{"name": "a", "dependencies": ["a"]}], "form a cycle"),
        ([{"name": "a"}, {"name": "a"}, {"name": "b", "dependencies": ["a"]}], "more than one task"),
        ([{"name": "a"}, {"name": "b", "feature_id": "F1"}], "no feature"),
        ([{"name": "a"}, {"name": "b", "plan": "```"}], "would hide"),
    ],
)
def test_a_bad_batch_creates_nothing(store, batch, cause):
    with pytest.raises(TaskError, match=cause):
        create_batch(store, json.dumps(batch))

    assert store.project().entries("task") == []


def test_tasks_sort_after_their_dependencies(store):
    batch = json.dumps({"tasks": [{"name": "a", "dependencies": ["k"]}, {"name": "b", "key": "k"}]})
    assert create_batch(store, batch) == ["0001", "0002"]

    project = store.project()
    assert [task.name for task in project.in_order(project.entries("task"))] == ["b", "a"]
