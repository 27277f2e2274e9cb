"""What `status` says of flows."""

GATED = """description: Ask
start: ask
states:
  ask: {gate: taste, ask: "Ship it?", ok: die}
  die: {run: die, ok: done}
"""


def test_status_names_the_question_and_a_flow_that_was_killed(repo):
    repo.script("die", "kill -9 $PPID")
    repo.commit({".bus/dev/flows/ship.yml": GATED})
    assert repo.run("flow", "run", "ship").code == 3

    assert "   1  flow run ship\n      Ship it?\n      bus-dev accept 1  |  bus-dev reject 1" in repo.ok("status").out
    assert "pydantic" not in repo.spawn("status", env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1]

    repo.spawn("flow", "continue", "1", "--answer", "yes").communicate()

    stopped = repo.ok("status", "--json").json["paused"]
    assert [(run["status"], run["waiting_for"]) for run in stopped] == [("killed", [])]
