from dataclasses import dataclass

import pytest

from busdev_gitops import Rule, Ruling
from busdev_runner import Contract, Failure, Step, StepResult, Workspace, catalog, events, register, script_environment
from busdev_runner.ledger.ledger import Ledger

CHANGELOG = Contract(may_change=["CHANGELOG.md"])


def test_an_agent_works_under_a_contract_and_nothing_is_printed(project, capfd):
    project.agent("echo 1.0 > CHANGELOG.md; echo stray > stray.txt")
    with project.open().run("changelog") as run:
        result = run.agent("Add the last release", CHANGELOG)
    assert (result.status, result.text, result.cost_usd) == ("ok", "Done.", 0.25)
    assert (result.changed, result.put_back) == (("CHANGELOG.md",), ("stray.txt",))
    assert not (project.root / "stray.txt").exists()
    assert capfd.readouterr() == ("", "")


def test_a_broken_contract_is_a_result_and_fails_the_run(project):
    project.agent("rm README.md")
    with project.open().run("changelog") as run:
        result = run.agent("Add the last release", CHANGELOG)
    assert (result.status, result.put_back, result.exit_code) == ("failed", ("README.md",), 1)
    assert "README.md" in result.error and "apply" in result.hint
    assert run.ledger.run(run.id).status == "failed"


def test_with_no_agent_or_no_budget_it_is_an_outage(project):
    with project.open().run("changelog") as run:
        assert run.agent("Write", CHANGELOG).status == "outage"
    project.agent()
    project.commit({".bus/dev.yml": "budget: {usd_per_day: 0.2}\n"})
    with project.open().run("changelog") as run:
        assert [run.agent("Write", CHANGELOG).status for _ in range(2)] == ["ok", "outage"]


def test_a_run_that_is_asked_to_stop_starts_no_agent(project):
    project.agent("echo 1.0 > CHANGELOG.md")
    with project.open().run("changelog") as run:
        run.cancel.request()
        result = run.agent("Write", CHANGELOG)
    assert (result.status, result.changed, run.ledger.run(run.id).status) == ("cancelled", (), "cancelled")


def test_questions_go_to_decide(project):
    project.agent("echo mine > README.md")
    asked = []
    with project.open().run("changelog", decide=lambda question: asked.append(question) or "keep") as run:
        result = run.agent("Write", CHANGELOG)
    assert [question.answers for question in asked] == [("restore", "keep")]
    assert (result.status, (project.root / "README.md").read_text()) == ("ok", "mine\n")


def test_a_rule_can_forbid_what_the_paths_allow(project):
    class NoTodo(Rule):
        def judge(self, before, after, difference):
            return Ruling(forbidden=[file.path for file in difference.files if b"TODO" in after.read(file.path)])

    project.agent("echo TODO > a.txt; echo fine > b.txt")
    with project.open().run("notes") as run:
        result = run.agent("Write", Contract(may_change=["*.txt"], rules=[NoTodo()]))
    assert (result.changed, result.put_back) == (("b.txt",), ("a.txt",))


def test_one_path_in_place_of_a_list_is_refused():
    with pytest.raises(TypeError, match="list of paths"):
        Contract(may_change="CHANGELOG.md")


def test_the_ledger_gives_back_the_events_that_the_caller_got(project):
    project.agent("echo stray > stray.txt")
    with project.open().run("changelog") as run:
        run.agent("Write", CHANGELOG)
    with (run.folder / "events.ndjson").open("a") as file:
        file.write('{"version": 1, "kind": "of a later release"}\n{"version": 1, "ki')
    assert [event for _, event in Ledger.of(run.workspace.repo).events(run.id)] == project.events
    kinds = [type(event) for event in project.events]
    assert kinds[0] is events.StepStarted and kinds[-1] is events.RunEnded
    assert {events.AgentStarted, events.Warned} <= set(kinds)


def test_a_registered_step_runs_like_a_built_in_one(project):
    @dataclass
    class Greeting:
        name: str

    def greet(step, *, name):
        step.watch(step.workspace.repo)
        step.write(step.workspace.root / "hello.txt", name)
        return StepResult(data=Greeting(name))

    register("greet", lambda: Step(greet))
    project.agent("echo '- [ ] One' > PLAN.md")
    with project.open().run("both") as run:
        assert run.step("plan").changed == ("PLAN.md",)
        result = run.step("greet", name="Ada")
        with pytest.raises(Failure, match="no step"):
            run.step("gret")
    assert (result.data, result.changed) == (Greeting("Ada"), ("hello.txt",))
    assert [step.name for step in run.ledger.steps(run.id)] == ["plan", "greet"]


def test_outside_a_repository_open_raises_and_find_does_not(project):
    with pytest.raises(Failure, match="not in a Git repository") as caught:
        Workspace.open(project.bin, env=project.env)
    assert "git init" in caught.value.hint
    assert [step.name for step in catalog(Workspace.find(project.bin, env=project.env)).expand(["snapshot"]).steps] == [
        "stage",
        "commit",
    ]


def test_a_script_gets_the_modules_variables(project):
    assert script_environment(project.open(), "test")["MODULE_NAME"] == "app"
