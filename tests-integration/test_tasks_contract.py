"""What an agent that bus-dev started may do to task files."""

import shlex

import pytest

from harness.tasks import add_feature, add_task, bring_to_testing, shown

PATH = "docs/tasks/0001_add-a-greeting.md"
CLI_WRITE = "echo 'Found the cause.' | bus-dev task update 1 --section Notes --from-file -"
DIRECT_EDIT = f"sed 's/^status: .*/status: done/' {PATH} > edited; mv edited {PATH}"


@pytest.fixture
def repo(repo):
    repo.script("test", "false")
    add_task(repo)
    repo.commit({"PLAN.md": "- [ ] Greet\n"})
    return repo


@pytest.mark.parametrize("step", ["work", "plan"])
def test_writes_through_the_cli_stand(repo, agents, step):
    agents.on(step, shell=f"bus-dev task update 1 wip; {CLI_WRITE}; bus-dev task create 'Follow up'")

    repo.ok(step)

    task = shown(repo, "1")
    assert (task["status"], task["sections"]["Notes"]) == ("wip", "Found the cause.")
    assert "todo → wip (agent)" in task["sections"]["History"]
    assert shown(repo, "2")["name"] == "Follow up"


def test_a_cli_write_stands_where_git_converts_line_ends(repo, agents):
    repo.git("config", "core.autocrlf", "true")
    (repo / PATH).unlink()
    repo.git("checkout", PATH)
    agents.on("work", shell=CLI_WRITE)

    repo.ok("work")

    assert "\r\nFound the cause.\r\n" in repo.read(PATH)


@pytest.mark.parametrize(
    "shell", [DIRECT_EDIT, f"{DIRECT_EDIT}; {CLI_WRITE}", f"{CLI_WRITE}; {DIRECT_EDIT}", f"rm {PATH}"]
)
def test_a_direct_edit_is_put_back_and_fails_the_step(repo, agents, shell):
    before = repo.read(PATH)
    agents.on("work", write={"src/greet.py": "pass\n"}, shell=shell)

    result = repo.run("work")

    assert result.code == 1
    assert PATH in result.err
    assert "`bus-dev task`" in result.err
    assert repo.read(PATH) == before
    assert (repo / "src/greet.py").exists()


def test_a_task_file_written_directly_is_set_aside(repo, agents):
    agents.on("work", write={"docs/tasks/0002_forged.md": "---\nname: Forged\nstatus: done\n---\n"})

    assert "set aside: docs/tasks/0002_forged.md" in repo.ok("work").err
    assert repo.status() == []


def test_a_person_may_edit_by_hand_between_steps(repo, agents):
    repo.write({PATH: repo.read(PATH).replace("Why.", "Because.")})
    agents.on("work", shell=CLI_WRITE)

    repo.ok("work")

    assert shown(repo, "1")["sections"]["Background"] == "Because."


@pytest.mark.parametrize("then", ["true", "git checkout .bus/dev/test.sh"])
def test_a_verdict_from_checks_that_the_agent_rewrote_is_put_back(repo, agents, then):
    bring_to_testing(repo, "1")
    agents.on("work", shell=f"echo true > .bus/dev/test.sh; bus-dev task verify 1; bus-dev task update 1 done; {then}")

    assert repo.run("work").code == 1

    task = shown(repo, "1")
    assert (task["status"], task["verdict"]) == ("testing", None)


@pytest.mark.parametrize(
    "command",
    [
        "task update 1 --section 'Acceptance Criteria' --from-file -",
        "task update 1 cancelled",
        "task record 1 --transition cancelled",
        "task update 1 done --force-done --reason trust",
        "task verify 1 --allow-suppressions",
        "task update 2 done",
        "task update 2 --feature ''",
        "task update 2 cancelled",
        "feature record F1 review pass",
        "feature record F1 qa waived",
        "feature update F1 --section Audit --from-file -",
        "feature update F1 --section 'Acceptance Criteria' --from-file -",
        "feature update F1 cancelled --yes",
    ],
)
def test_an_agent_cannot_choose_its_own_exam(repo, command):
    bring_to_testing(repo, "1")
    feature = add_feature(repo)
    repo.ok("feature", "update", feature, "active")
    repo.ok("feature", "update", feature, "verifying")
    repo.ok("task", "add", feature, "--title", "skip:autonomous: wait")
    repo.commit()

    result = repo.run(*shlex.split(command), stdin="- [ ] Anything goes.", env={"BUS_DEV_STEP": "work"})

    assert (result.code, repo.status()) == (1, [])
    assert "an agent that bus-dev started may not" in result.err


def test_an_agent_is_known_even_where_its_runtime_drops_our_variable(repo, agents):
    agents.on("work", shell="unset BUS_DEV_STEP; bus-dev task update 1 cancelled 2> refusal || true")

    repo.ok("work")

    assert "may not cancel a task" in repo.read("refusal")


def test_the_commands_write_nothing_in_the_git_directory(repo):
    def listing():
        return {path: path.stat().st_mtime_ns for path in (repo / ".git").rglob("*")}

    repo.script("test", "true")
    repo.commit()
    before = listing()

    bring_to_testing(repo, "1")
    repo.ok("task", "create", "Another")
    assert listing() == before

    # Where it can, `task verify` makes a clean checkout for its evidence, and records the result.
    repo.ok("task", "verify", "1")
    written = {path.relative_to(repo / ".git").parts[0] for path, _ in listing().items() - before.items()}
    assert {name for name in written if not name.startswith(("bus-dev", "busdev-store"))} == {"objects"}
    assert repo.ok("runs", "--json").json == []
    before = listing()

    for command in ("task update 1 done", "task list", "status"):
        repo.ok(*command.split())
    assert listing() == before
    assert not any(".bus/.tasks" in line for line in repo.status())
