"""The task flow, in the user's own checkout."""

import json

import pytest

from harness.flows import FAIL, PASS, add_tasks, prepare, statuses, teach
from harness.tasks import add_feature, add_task, shown, write_section


@pytest.fixture
def repo(sandbox):
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    return repo


def test_a_task_ends_verified_in_one_commit(repo, agents):
    agents.on("review", say=json.dumps({"result": "pass", "findings": "Fine.", "message": "feat: add one"}))

    repo.ok("task", "run", "1", "--auto")

    assert agents.steps() == ["implement", "review"]
    assert repo.subjects()[:2] == ["feat: add one", "Add tasks"]
    assert repo.status() == []
    task = shown(repo, "1")
    assert task["status"] == "done"
    assert "Fine." in task["sections"]["Review"]
    assert "src/one.py:1" in task["sections"]["Solution"]
    repo.ok("task", "check", "1", "--as", "done")


def test_each_agent_starts_fresh_with_the_task_and_a_hand_off(repo, agents):
    teach(agents, "one", write={"src/one.py": "pass\n", "Makefile": "test:\n"}, say="I wrote one.")
    repo.ok("task", "run", "1", "--auto")
    review = agents.calls("review")[0].prompt
    assert "verify: `test one`" in review
    assert "I wrote one." in review
    assert "+pass" in review
    assert "touches the build or test set-up" in review


def test_the_reviewer_hears_of_no_set_up_change_where_there_is_none(repo, agents):
    repo.ok("task", "run", "1", "--auto")
    assert "set-up" not in agents.calls("review")[0].prompt


def test_an_agent_that_claims_success_while_a_proof_fails_leaves_the_task_at_testing(repo, agents):
    teach(agents, "one", write={"src/other.py": "pass\n"}, say="All done, every test passes.")

    result = repo.run("task", "run", "1", "--auto", "--approve-taste")

    assert result.code == 1
    assert "failed at verify" in result.err
    assert statuses(repo) == ["testing"]
    assert repo.subjects()[0] == "Add tasks"


@pytest.mark.parametrize("again", [("flow", "continue", "1"), ("task", "run", "1", "--auto")])
def test_what_a_failed_run_wrote_is_committed_by_the_next(repo, agents, again):
    teach(agents, "one", write={"src/one.py": "pass\n"})
    agents.on("review", {"exit": 1}, {"say": PASS})
    assert repo.run("task", "run", "1", "--auto").code == 1

    repo.ok(*again)

    assert statuses(repo) == ["done"]
    assert repo.status() == []


def test_an_agent_that_changes_nothing_fails(repo, agents):
    teach(agents, "one", shell="echo note | bus-dev task update 1 --section Notes --from-file -")
    result = repo.run("task", "run", "1", "--auto")
    assert (result.code, agents.steps()) == (1, ["implement"])
    assert "implement changed no file" in result.err


def test_a_failing_check_goes_to_a_fixer_twice_at_most(repo, agents):
    teach(agents, "one", write={"src/one.py": "", "BROKEN": ""})
    result = repo.run("task", "run", "1", "--auto")
    assert (result.code, agents.steps()) == (1, ["implement", "fix", "fix"])
    assert "BROKEN is here" in agents.calls("fix")[0].prompt
    assert "fix already ran twice, which is its limit" in result.err


@pytest.mark.parametrize(("second", "code"), [(PASS, 0), (FAIL, 1)])
def test_blocking_findings_are_fixed_once(repo, agents, second, code):
    agents.on("review", {"say": FAIL}, {"say": second})
    assert repo.run("task", "run", "1", "--auto").code == code
    assert agents.steps()[:4] == ["implement", "review", "fix", "review"]
    assert len(agents.calls("fix")) == 1
    assert "greets nobody" in agents.calls("fix")[0].prompt


def test_a_reviewer_that_edits_a_file_is_caught(repo, agents):
    agents.on("review", write={"src/one.py": "changed\n"}, say=PASS)
    assert repo.run("task", "run", "1", "--auto").code == 1
    assert repo.read("src/one.py") == "pass\n"
    assert "fix" not in agents.steps()


def test_an_invalid_answer_goes_back_three_times_at_most(repo, agents):
    agents.on("review", say="Looks fine to me.")
    result = repo.run("task", "run", "1", "--auto")
    assert (result.code, agents.steps()) == (1, ["implement", "review", "review", "review"])
    assert "not a valid JSON object" in agents.calls("review")[1].prompt


def test_partial_pauses_for_a_person_whatever_the_flags(repo, agents):
    teach(agents, "one", write={"src/one.py": "import os  # noqa\n"})
    result = repo.run("task", "run", "1", "--auto", "--approve-taste")
    assert (result.code, statuses(repo)) == (3, ["testing"])
    assert repo.run("flow", "continue", "--answer", "yes").code == 3

    repo.ok("task", "verify", "1", "--allow-suppressions")
    # That wrote to the task's file, so the commit asks too.
    assert repo.run("flow", "continue", "--answer", "yes").code == 3
    repo.ok("flow", "continue", "--answer", "yes")

    assert (statuses(repo), repo.status()) == (["done"], [])


def test_a_task_whose_commit_fails_goes_back_to_testing(repo):
    repo.hook("pre-commit", "echo not today; exit 1")
    result = repo.run("task", "run", "1", "--auto")
    assert (result.code, statuses(repo)) == (1, ["testing"])
    assert "not today" in result.err

    (repo / ".git/hooks/pre-commit").unlink()
    repo.ok("flow", "continue", "1")
    assert (statuses(repo), repo.status(), repo.subjects()[:2]) == (["done"], [], ["Build one", "Add tasks"])


def test_what_a_failed_agent_had_done_counts_when_the_flow_goes_on(repo, agents):
    agents.on("implement", {"write": {"src/one.py": ""}, "exit": 1}, {"say": "It is done already."})
    assert repo.run("task", "run", "1", "--auto").code == 1
    repo.ok("flow", "continue", "1")
    assert statuses(repo) == ["done"]


@pytest.mark.parametrize("again", ["task run 2", "flow run task --var task=1", "feature advance F1"])
def test_no_command_starts_a_task_of_an_unfinished_run(repo, again):
    feature = add_feature(repo, "Base")
    add_tasks(repo, "two", feature_id=feature)
    repo.ok("feature", "update", feature, "active")
    repo.commit()
    assert repo.run("task", "run", "1", "2").code == 3
    assert "is part of run 1" in repo.run(*again.split()).err


@pytest.mark.parametrize(("change", "status"), [("echo '# tidy' >> src/one.py", "done"), ("rm src/one.py", "testing")])
def test_a_tree_that_a_hook_changed_is_verified_again(repo, change, status):
    repo.hook("pre-commit", f'rm "$0"; {change}; git add -A src')
    assert repo.run("task", "run", "1", "--auto").code == (status != "done")
    assert (statuses(repo), repo.status()) == ([status], [])


def test_a_submodule_is_committed_first_with_its_gitlink(repo, agents):
    library = repo.add_submodule("lib")
    library.write({"notes.txt": "mine\n"})
    teach(agents, "one", write={"src/one.py": "", "lib/new.py": "pass\n"})

    repo.ok("task", "run", "1", "--auto")

    assert library.subjects()[0] == repo.subjects()[0] == "Build one"
    assert repo.git("rev-parse", "HEAD:lib") == library.git("rev-parse", "HEAD")
    assert library.status() == ["?? notes.txt"]


def test_a_spent_quota_leaves_the_flow_where_it_is(repo, agents):
    agents.on("review", {"replay": "429-quota"}, {"say": PASS})
    result = repo.run("task", "run", "1", "--auto")
    assert result.code == 1
    assert "bus-dev flow continue 1" in result.err

    repo.ok("flow", "continue")

    assert agents.steps() == ["implement", "review", "review"]


def test_a_complete_backlog_task_is_promoted_only_when_it_is_named(repo, agents):
    task = repo.ok("task", "create", "Build two").out.strip()
    assert "cannot enter todo" in repo.run("lifecycle", "precheck", task).err
    for section in ("Background", "Design", "Plan"):
        write_section(repo, task, section, "Text.")
    write_section(repo, task, "Acceptance Criteria", "- [ ] It exists. verify: `test two`")
    repo.commit()
    teach(agents, "two")

    repo.ok("task", "run", "--ready", "--auto")
    assert statuses(repo) == ["done", "backlog"]
    repo.ok("task", "run", task, "--auto")
    assert statuses(repo) == ["done", "done"]


def test_a_title_stays_text_in_the_commit(repo, agents):
    title = '-q $(touch x) "{{RUN}}" 日本'
    task = add_task(repo, title)
    repo.commit()
    agents.on("implement", write={"src/odd.py": ""})
    repo.ok("task", "run", task, "--auto")
    assert repo.subjects()[0] == title


@pytest.mark.parametrize(
    ("args", "code", "complaint"),
    [
        ((), 2, "takes ids, or --feature or --ready"),
        (("1", "-j", "2"), 2, "-j needs --worktree"),
        (("9",), 2, 'no task "9"'),
        (("2",), 1, "it depends on 0001"),
        (("1", "--var", "nope=1"), 2, 'no variable "nope"'),
        (("1", "--agent", "nobody"), 2, "not a runtime or an executor"),
        (("1", "--agent", "codex"), 1, "codex"),
    ],
)
def test_bad_input_is_refused_before_anything_changes(repo, agents, args, code, complaint):
    add_tasks(repo, ("two", "1"))
    result = repo.run("task", "run", *args)
    assert result.code == code
    assert complaint in result.err
    assert (agents.steps(), repo.status()) == ([], [])


def test_a_fixer_that_crashed_is_told_the_failure_again(repo, agents):
    teach(agents, "one", write={"src/one.py": "", "BROKEN": ""})
    agents.on("fix", {"exit": 1}, {"shell": "rm BROKEN"})
    assert repo.run("task", "run", "1", "--auto").code == 1
    repo.ok("flow", "continue", "1")
    assert "BROKEN is here" in agents.calls("fix")[1].prompt


def test_a_task_of_a_run_that_has_not_ended_is_not_started_again(repo, agents):
    repo.run("task", "run", "1")
    again = repo.run("task", "run", "--ready", "--auto")
    assert (again.code, agents.steps()) == (1, ["implement", "review"])
    assert "task 0001 is part of run 1" in again.err

    assert "stay uncommitted" in repo.run("flow", "continue", "1", "--answer", "cancel").err
    repo.ok("task", "run", "1", "--auto")
    assert (statuses(repo), repo.status()) == (["done"], [])


def test_a_proof_that_names_no_script_is_refused_before_an_agent_runs(repo, agents):
    task = add_task(repo, "Odd", ["It works. verify: `pytest -k odd`"])
    result = repo.run("task", "run", task, "--auto")
    assert (result.code, agents.steps()) == (1, [])
    assert "does not begin with a script action" in result.err
