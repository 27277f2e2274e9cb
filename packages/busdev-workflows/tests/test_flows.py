import json
from pathlib import Path

import pytest

import busdev_workflows
from busdev_flow import load_flow
from busdev_runner import Failure
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.settings.yaml_file import read_yaml
from busdev_workflows import FlowFlags, continue_run, run_flow, run_tasks
from busdev_workflows.flows.run_line import parse_line
from busdev_workflows.steps.task import batch_create

BUILT_IN = sorted(Path(busdev_workflows.__file__).parent.glob("flows/builtin/**/*.yml"))
GATED = """\
start: write
vars: {title: Add a note}
states:
  write: {agent: implement, ok: never}
  never: {run: "@check", when: {title: Other}, ok: approve}
  approve: {gate: taste, ok: commit}
  commit: {run: "@commit -m {{title}}", ok: done}
"""


def states(project, run=1):
    return [(state.name, state.outcome) for state in Ledger.of(project.open().repo).states(run)]


@pytest.mark.parametrize("path", BUILT_IN, ids=lambda path: path.stem)
def test_every_line_of_a_built_in_flow_names_a_registered_step(project, path):
    lines = [state.run for state in load_flow(read_yaml(path), path.name).states.values() if state.run]
    assert lines
    assert [line for line in lines if parse_line(project.open(), line) is None] == []


def test_a_task_reaches_main_from_a_worktree_with_no_command_line(project, capfd):
    criteria = ["It is there. verify: `test`"]
    batch = [{"name": "Greet", "background": "Why.", "acceptance_criteria": criteria, "design": "How.", "plan": "Do."}]
    batch_create(project.open(read_input=lambda: json.dumps(batch)), file="-")
    project.commit({".bus/dev/test.sh": "#!/bin/sh\ntest -f README.md\n"})
    project.agent("echo hi > hello.txt", answer=json.dumps({"result": "pass", "findings": "None."}))

    result = run_tasks(project.open(), ["1"], FlowFlags(auto=True, worktree=True))

    assert (result.status, result.data["flows"][0]["state"]) == ("ok", "done")
    assert project.git("show", "HEAD:hello.txt") == "hi\n"
    assert capfd.readouterr() == ("", "")


def test_a_gate_pauses_and_every_state_is_a_row(project):
    project.commit({".bus/dev/flows/note.yml": GATED})
    project.agent("echo hi > note.txt")
    paused = run_flow(project.open(), "note")
    assert (paused.status, paused.exit_code) == ("paused", 3)

    assert continue_run(project.open(), answer="yes").ok

    assert states(project) == [
        ("write", "ok"),
        ("never", "skipped"),
        ("approve", "paused"),
        ("approve", "ok"),
        ("commit", "ok"),
    ]


def test_a_gate_asks_decide(project):
    project.commit({".bus/dev/flows/note.yml": GATED})
    project.agent("echo hi > note.txt")
    assert run_flow(project.open(decide=lambda question: "cancel"), "note").status == "cancelled"


@pytest.mark.parametrize("title", ["--json", "-oREADME.md", "work"])
def test_a_value_is_only_a_value(project, title):
    project.commit({".bus/dev/flows/note.yml": GATED})
    project.agent("echo hi > note.txt")
    assert run_flow(project.open(decide=lambda question: "yes"), "note", {"title": title}).ok
    assert project.git("log", "-1", "--format=%s") == f"{title}\n"


def test_an_outage_leaves_the_flow_where_it_is(project):
    project.commit({".bus/dev/flows/note.yml": GATED, ".bus/dev.yml": "budget: {usd_per_day: 0}\n"})
    project.agent("echo hi > note.txt")
    result = run_flow(project.open(), "note")
    assert (result.status, result.data["status"], states(project)) == ("outage", "paused", [("write", "outage")])


def test_a_line_for_the_command_line_is_refused_where_there_is_none(project):
    project.commit({".bus/dev/flows/look.yml": "start: a\nstates: {a: {run: status, ok: done}}\n"})
    with pytest.raises(Failure, match="status"):
        run_flow(project.open(), "look")
