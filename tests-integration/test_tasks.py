"""The task, feature, milestone and status commands."""

import json

import pytest

from harness.tasks import add_feature, add_task, batch_item, bring_to_testing, shown, write_section


def listed(repo, *options):
    return [task["id"] for task in repo.ok("task", "list", "--json", *options).json]


def test_a_feature_goes_from_draft_to_released(repo):
    def phase():
        data = repo.ok("feature", "next", "greetings", "--json").json
        return data["phase"], data["directive"]

    repo.script("test", "true")
    assert repo.ok("milestone", "create", "First release").out == "first-release\n"
    assert add_feature(repo, "Greetings", "--milestone", "first-release") == "F1"
    assert phase() == ("specified", None)
    task = add_task(repo, feature_id="greetings")
    assert phase() == ("ready", None)
    repo.ok("feature", "update", "f1", "active")
    assert phase() == ("implementation", "run task 0001")
    assert "task 0001 is todo" in repo.run("feature", "update", "F1", "verifying").err
    bring_to_testing(repo, task)
    repo.ok("task", "verify", task)
    assert repo.ok("task", "update", "1", "done").out == "0001: testing → done\n"
    assert phase() == ("implementation", "move to verifying")
    repo.ok("feature", "update", "F1", "verifying")
    for review, result in (("review", "pass"), ("audit", "waived"), ("qa", "pass")):
        assert phase() == (review, f"do the {review}")
        assert f"bus-dev feature record F1 {review} pass" in repo.run("feature", "update", "F1", "done").err
        repo.ok("feature", "record", "F1", review, result, "--from-file", "-", stdin="Looked closely.")
    repo.ok("feature", "update", "F1", "done")

    assert phase() == ("released", None)
    assert "| 0001 | Add a greeting | done |" in repo.ok("feature", "show", "F1").out
    assert repo.ok("milestone", "list").out.splitlines()[1].split()[:3] == ["first-release", "released", "1/1"]
    assert [feature["id"] for feature in shown(repo, "first-release", "milestone")["features"]] == ["F1"]


def test_status_shows_progress_ready_tasks_runs_and_spend(repo):
    assert "Tasks: none" in repo.ok("status").out
    feature = add_feature(repo)
    add_task(repo, feature_id=feature)
    add_task(repo, "Add a farewell", feature_id=feature, dependencies=[1])
    repo.ok("feature", "update", feature, "active")
    repo.ok("plan")

    text, data = repo.ok("status").out, repo.ok("status", "--json").json

    assert "F1  active  implementation  0/2    Greetings  run task 0001" in text
    assert "1 task ready" in text
    assert "Spent today:" in text
    assert [task["id"] for task in data["ready"]] == ["0001"]
    assert (data["tasks"], data["runs"][0]["command"]) == ({"todo": 2}, "plan")
    assert data["spend_today"]["tokens"] > 0


def test_list_filters_by_status_feature_and_readiness(repo):
    feature = add_feature(repo)
    add_task(repo, feature_id=feature)
    add_task(repo, "Second", dependencies=["0001"])
    repo.ok("task", "create", "Third", "--feature", feature, "--depends", "1, 2", "--priority", "p1")

    assert listed(repo, "--status", "TODO") == ["0001", "0002"]
    assert listed(repo, "--feature", "greetings") == ["0001", "0003"]
    assert listed(repo, "--ready") == ["0001"]
    assert repo.ok("task", "list").out.splitlines()[3].split() == ["0003", "backlog", "P1", "F1", "Third"]
    assert "dependency 0001 is todo" in repo.run("task", "update", "2", "wip").err


def test_check_names_the_sections_for_a_status(repo):
    repo.ok("task", "create", "Decide on a format", "--template", "issue")
    write_section(repo, "1", "background", "It crashes.")

    result = repo.run("task", "check", "1", "--as", "todo", "--json")

    assert result.code == 1
    assert result.json["missing"] == ["Acceptance Criteria", "Root Cause", "Plan"]
    assert "Background" in result.json["required"]
    assert "Design" in result.json["optional"]
    assert [repo.run("task", "check", *flag).code for flag in ([], ["--strict-core"], ["--strict"])] == [0, 0, 1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("task show 9", 'there is no task "9"'),
        ("task create x --feature F9", 'there is no feature "F9"'),
        ("task create x --depends 9", 'there is no task "9"'),
        ("task create x --priority high", "not a priority"),
        ("task list --status open", "not a task status"),
        ("task list --feature F9", 'there is no feature "F9"'),
        ("task update 1", "needs a status"),
        ("task update 1 --section Plan", "together with --from-file"),
        ("task update 1 finished --section Plan --from-file README.md", "not a task status"),
        ("task update 1 --section Plan --from-file absent", "there is no file absent"),
        ("task update 1 --section Plan --from-file latin1.txt", "latin1.txt is not UTF-8"),
        ("task update 1 --section Plan --from-file fence.txt", "would hide"),
        ("task update 1 --section History --from-file README.md", "writes the History section itself"),
        ("task update 1 --section Verdict --from-file README.md", "has no section"),
        ("task update 1 wip --force-done --reason x", "with the status done"),
        ("task batch-create --file README.md", "not JSON"),
        ("task renumber README.md", "not a readable task"),
        ("feature create x --milestone v9", 'there is no milestone "v9"'),
        ("feature record F1 review maybe", "cannot record"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(repo, words, cause):
    add_task(repo)
    repo.ok("feature", "create", "Greetings")
    repo.commit({"latin1.txt": b"caf\xe9", "fence.txt": "```\nnever closed\n"})

    result = repo.run(*words.split())

    assert (result.code, cause in result.err, repo.status()) == (2, True, []), result.err


@pytest.mark.parametrize(
    "title", ['a: "b" #c', "../x", "$(touch ran)", "空の入力を拒否する", "--force", "null", "a | b"]
)
def test_a_title_stays_text(repo, title):
    feature = repo.ok("feature", "create", "--json", "--", title).json
    task = repo.ok("task", "add", feature["id"], "--title", title, "--json").json

    assert (feature["name"], task["name"]) == (title, title)
    assert (repo / task["path"]).parent == repo / "docs/tasks"
    assert title in repo.ok("task", "list").out
    assert len(repo.status()) == 2


def test_a_batch_is_all_or_nothing_and_safe_to_repeat(repo):
    items = [batch_item("Second", dependencies=["first"]), {"name": "First", "key": "first"}]
    repo.write({"bad.json": json.dumps([*items, {"name": "Third", "dependencies": [9]}])})
    repo.write({"good.json": "\ufeff" + json.dumps(items, indent=1).replace("\n", "\r\n")})

    assert repo.run("task", "batch-create", "--file", "bad.json").code == 2
    assert listed(repo) == []
    for _ in range(2):
        created = repo.ok("task", "batch-create", "--file", "good.json", "--json").json
        assert [(task["status"], task["dependencies"]) for task in created] == [("todo", ["0002"]), ("backlog", [])]
    assert listed(repo) == ["0001", "0002"]
    assert set(items[0]) < set(repo.ok("task", "schema").json["$defs"]["BatchTask"]["properties"])


def test_a_new_id_is_above_other_branches_and_worktrees(repo):
    repo.git("switch", "-qc", "other")
    repo.commit({"docs/tasks/0005_there.md": "", "docs/features/F3_there.md": ""})
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", "-b", "side", "../side")

    assert repo.at("../side").ok("task", "create", "Uncommitted").out == "0006\n"
    assert repo.ok("task", "create", "Here").out == "0007\n"
    assert repo.ok("feature", "create", "Here").out == "F4\n"


def test_duplicate_ids_are_listed_reported_and_mended(repo):
    add_task(repo)
    twin = "docs/tasks/0001_twin.md"
    repo.write({twin: repo.read("docs/tasks/0001_add-a-greeting.md").replace("Add a greeting", "Twin")})

    assert listed(repo) == ["0001", "0001"]
    assert f"bus-dev task renumber {twin}" in repo.run("task", "check").err
    assert repo.run("task", "update", "1", "wip").code == 1
    assert repo.at("docs").ok("task", "renumber", "tasks/0001_twin.md").out == "0002\n"
    assert "## 0002. Twin" in repo.read("docs/tasks/0002_twin.md")
    repo.ok("task", "check", "--strict")


def test_an_unreadable_task_is_passed_over_in_listings_and_closes_gates(repo):
    feature = add_feature(repo)
    add_task(repo, feature_id=feature)
    add_task(repo, "Second", dependencies=[1])
    repo.ok("feature", "update", feature, "active")
    path = "docs/tasks/0001_add-a-greeting.md"
    repo.write({path: repo.read(path).replace("status: todo", "<<<<<<< HEAD\nstatus: done\n=======")})

    for listing in (["task", "list"], ["feature", "list"], ["status"]):
        assert f"warning: {path} has invalid YAML on line" in repo.ok(*listing).err
    assert listed(repo) == ["0002"]
    for gate in (["task", "update", "2", "wip"], ["feature", "update", feature, "verifying"], ["task", "check"]):
        result = repo.run(*gate)
        assert (result.code, path in result.err) == (1, True)


def test_cancelling_a_feature_needs_a_confirmation(repo):
    feature = add_feature(repo)

    refused = repo.run("feature", "update", feature, "cancelled")

    assert (refused.code, "--yes" in refused.err) == (1, True)
    repo.ok("feature", "update", feature, "cancelled", "--yes")
    assert repo.ok("feature", "list", "--status", "cancelled", "--json").json[0]["id"] == feature
    assert "cancelled is final" in repo.run("feature", "update", feature, "active").err


def test_twenty_writers_at_once_all_keep_their_writes(repo):
    add_task(repo)
    sections = ["Background", "Requirements", "Design", "Plan", "Solution", "Review", "References", "Notes"]
    commands = [["create", f"Task {number}"] for number in range(12)]
    commands += [["update", "1", "--section", name, "--from-file", "README.md"] for name in sections]

    writers = [repo.spawn("task", *command) for command in commands]
    outputs = [writer.communicate() for writer in writers]

    assert [writer.returncode for writer in writers] == [0] * 20, outputs
    assert listed(repo) == [f"{number:04}" for number in range(1, 14)]
    assert {shown(repo, "1")["sections"][name] for name in sections} == {"**App**"}


def test_links_can_be_changed_and_a_hint_drops_a_cancelled_dependency(repo):
    feature, first, second = add_feature(repo), add_task(repo, "One"), add_task(repo, "Two")
    repo.ok("milestone", "create", "V1")
    assert repo.ok("feature", "update", feature, "--milestone", "v1", "--json").json["milestone"] == "v1"
    task = repo.ok("task", "update", second, "--depends", "1", "--feature", "greetings", "--json").json
    assert (task["dependencies"], task["feature_id"]) == ([first], feature)
    assert "cycle" in repo.run("task", "update", first, "--depends", second).err
    repo.ok("task", "update", first, "cancelled")

    assert "bus-dev task update 0002 --depends ''" in repo.run("task", "update", second, "wip").err
    assert repo.ok("task", "update", second, "wip", "--depends", "").out == "0002: todo → wip\n"


def test_empty_input_does_not_wipe_a_section(repo):
    task = add_task(repo)
    repo.commit()

    result = repo.run("task", "update", task, "--section", "Design", "--from-file", "-", stdin="\n")

    assert (result.code, "is empty" in result.err, repo.status()) == (2, True, [])


def test_worktrees_that_create_at_once_get_different_ids(repo):
    for name in "abc":
        repo.git("worktree", "add", "-q", "-b", name, f"../{name}")

    writers = [repo.at(f"../{name}").spawn("task", "create", name) for name in "abcabc"]

    assert len({writer.communicate()[0] for writer in writers}) == 6
