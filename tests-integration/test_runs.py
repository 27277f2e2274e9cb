"""`runs`, `runs show` and `runs diff`: the record of what was done."""

import re
from pathlib import Path

import pytest

from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.pruning import prune


def test_before_the_first_run(repo):
    assert "no runs yet" in repo.ok("runs").err
    assert repo.ok("runs", "--json").json == []
    assert [repo.run("runs", *args).code for args in (["show"], ["diff"], ["show", "1"], ["show", "x"])] == [1, 1, 2, 2]
    assert not (repo / ".git/bus-dev").exists()


def test_a_run_ends_with_a_summary(repo):
    last = repo.ok("spec", "plan").err.splitlines()[-1]
    pattern = r"bus-dev: run 1 done in \S+s: 2 steps \(spec, plan\), 2 files changed, [\d,]+ tokens, \$0\.\d+"
    assert re.fullmatch(pattern, last)
    assert repo.ok("-q", "plan").err == ""


def test_runs_are_listed_newest_first(repo):
    repo.script("test", "exit 3")
    repo.ok("plan")
    repo.run("test")
    listed = repo.ok("runs", "--json").json
    assert [(run["id"], run["command"], run["status"], run["exit_code"], run["files"]) for run in listed] == [
        (2, "test", "failed", 3, []),
        (1, "plan", "ok", 0, ["PLAN.md"]),
    ]
    header, row = repo.ok("runs", "--limit", "1").out.splitlines()
    assert header.split() == ["RUN", "STARTED", "STATUS", "TIME", "FILES", "TOKENS", "COST", "COMMAND"]
    assert re.fullmatch(r"2 +\S+ \S+ +failed +\S+ +0 +- +- +test", row)


def test_show_names_the_steps_and_keeps_prompt_stream_and_patch(repo, agents):
    agents.on("e2e", write={"src/app.py": "broken"})
    repo.run("plan", "e2e")
    run = repo.ok("runs", "show", "--json").json
    assert [(step["name"], step["outcome"], step["files"]) for step in run["steps"]] == [
        ("plan", "ok", ["PLAN.md"]),
        ("e2e", "failed", []),
    ]
    assert run["steps"][0]["attempts"][0]["runtime"] == "claude"
    assert run["tokens"] == sum(step["tokens"] for step in run["steps"]) > 0
    streams = Path(run["folder"], "streams")
    assert [path.read_text() for path in sorted(streams.glob("*.prompt.md"))] == [c.prompt for c in agents.calls()]
    assert len(list(streams.glob("*.ndjson"))) == 2
    text = repo.ok("runs", "show", "1").out
    for shown in ("plan changed PLAN.md", "e2e failed: ", f"set aside: {run['set_aside'][0]}", str(streams)):
        assert shown in text


def test_an_unknown_cost_is_not_zero(repo, agents):
    agents.install("codex")
    assert "cost uncounted for codex" in repo.ok("work").err
    (run,) = repo.ok("runs", "--json").json
    assert (run["cost_usd"], run["uncounted"]) == (None, ["codex"])


def test_diff_is_a_patch_of_the_agents_changes_alone(repo, agents, sandbox):
    repo.write({"README.md": "my own edit\n"})
    agents.on("work", write={"src/app.py": "one\r\n"}, shell="printf '\\0\\377' > data.bin")
    agents.on("e2e", write={"tests/a b.sh": "true\n"})
    repo.script("test", "true")
    repo.ok("work", "e2e")
    repo.ok("test")
    repo.ok("-o", "../run.patch", "runs", "diff")
    copy = sandbox.repo("copy")
    copy.git("apply", "../run.patch")
    assert copy.status() == [" M src/app.py", "?? data.bin", '?? "tests/a b.sh"']
    assert (copy.read("src/app.py"), (copy / "data.bin").read_bytes()) == ("one\r\n", b"\0\xff")
    assert repo.ok("runs", "diff", "2").out == ""
    assert "+one" in repo.ok("runs", "diff", "1", "--json").json["patch"]


def test_a_running_run_can_be_read_without_its_lock(repo):
    repo.script("peek", "env -u BUS_DEV_LOCKS bus-dev runs --json")
    assert [run["status"] for run in repo.ok("peek").json] == ["running"]


def test_worktrees_share_one_record(repo):
    repo.git("worktree", "add", "-q", "../other")
    repo.at("../other").ok("plan")
    assert [(run["module"], run["root"]) for run in repo.ok("runs", "--json").json] == [
        ("app", str(repo.at("../other").root))
    ]


def test_step_environment_values_are_never_recorded(repo, agents):
    repo.ok("set", "env-for", "work", "API_KEY", "s3cret-value")
    repo.ok("work")
    assert agents.calls()[0].env["API_KEY"] == "s3cret-value"
    recorded = [path for path in (repo / ".git/bus-dev").rglob("*") if path.is_file()]
    assert recorded
    assert [path for path in recorded if b"s3cret-value" in path.read_bytes()] == []


def test_git_shows_nothing_of_the_record(repo):
    refs = repo.git("for-each-ref")
    repo.ok("work")
    assert (repo.status(), repo.git("stash", "list"), repo.git("for-each-ref")) == ([], "", refs)


def test_pruning_keeps_spend_and_what_was_set_aside(repo, agents):
    agents.on("e2e", shell="echo more >> PLAN.md; echo stray > stray.txt")
    for _ in range(6):
        repo.ok("e2e")
    prune(Ledger(repo / ".git/bus-dev"), limit=0)
    oldest = repo.ok("runs", "show", "1", "--json").json
    assert oldest["tokens"] > 0
    assert "+stray" in Path(oldest["set_aside"][0]).read_text()
    assert "pruned" in repo.run("runs", "diff", "1").err
    assert "+more" in repo.ok("runs", "diff", "2").out


@pytest.mark.parametrize("args", [[], ["show"], ["diff"]])
def test_it_needs_a_repository(sandbox, args):
    assert sandbox.folder("plain").run("runs", *args).code == 2
