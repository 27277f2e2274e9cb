"""Runtimes beyond the built-in streams: another package's, and any agent through the Agent Client Protocol."""

import json
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from harness.flows import PASS, add_tasks, prepare, statuses

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "docs/example-runtime"
ACP_AGENT = ROOT / "packages/busdev-agentbridge/tests/acp_agent.py"
ACME = """\
import json, sys
def send(**message): print(json.dumps(message), flush=True)
prompt = json.loads(input())["prompt"]
send(type="hello", session="s1")
for path in ("PLAN.md", "README.md"):
    send(type="edit", path=path)
    if json.loads(input())["allow"]: open(path, "w").write("- [ ] " + prompt.splitlines()[0])
send(type="answer", text="Planned.", tokens_in=5, tokens_out=2)
sys.stdin.read()
"""


def test_the_docs_example_is_a_whole_runtime_in_a_package_of_its_own(sandbox, repo):
    site = sandbox.folder("site")
    entries = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    listed = "".join(f"[{group}]\n{name} = {to}\n" for group, names in entries.items() for name, to in names.items())
    site.write({"acme_runtime-1.0.dist-info/entry_points.txt": listed, "acme.py": ACME})
    shutil.copy(EXAMPLE / "acme_runtime.py", site.root)
    (sandbox.bin / "acme").write_text(f"#!/bin/sh\nexec python3 {shlex.quote(str(site / 'acme.py'))}\n")
    (sandbox.bin / "acme").chmod(0o755)

    def output(*args):
        return "".join(repo.spawn(*args, env={"PYTHONPATH": str(site.root)}).communicate())

    planned = output("--agent", "acme", "plan")

    assert "Planned." in planned and "an edit of README.md was refused" in planned
    assert (repo.status(), repo.read("PLAN.md"), repo.tokens()) == (["?? PLAN.md"], "- [ ] # bus-dev: plan", 7)
    assert "acme" in output("--help") and "acme" in output("doctor")
    assert sum(len(file.read_text().splitlines()) for file in EXAMPLE.iterdir() if file.is_file()) <= 60


@pytest.fixture
def script_acp(sandbox, repo):
    """Each step's agent plays the turns given under its name."""
    folder = sandbox.folder("acp")
    repo.script("mine", f'exec {shlex.join([sys.executable, "-S", str(ACP_AGENT)])} "{folder.root}/$BUS_DEV_STEP.json"')
    repo.commit({".bus/dev.yml": "executors: [{name: mine, agent: acp, script: mine}]\n"})
    return lambda **steps: folder.write({f"{step}.json": json.dumps({"turns": turns}) for step, turns in steps.items()})


def edit(path):
    return {"ask": "edit", "paths": [str(path)]}


def test_an_edit_outside_the_contract_is_refused_before_it_happens(sandbox, repo, script_acp):
    add_tasks(repo, "one")
    (task,) = (repo / "docs/tasks").glob("*.md")
    allowed = sandbox.folder("allowed")
    repo.ok("set", "allow-dirs-for", "work", str(allowed.root))
    refused = [".bus/dev.yml", ".git/config", task]
    script_acp(work=[*([edit(path)] for path in refused), [edit("new.py"), edit(allowed / "x"), {"say": "Done."}]])

    result = repo.ok("work")

    assert (repo.status(), allowed.read("x")) == (["?? new.py"], "edited\n")
    assert "an edit of .bus/dev.yml, .git/config" in result.err and "put back" not in result.err


def test_a_step_whose_only_edit_was_refused_has_failed(repo, script_acp):
    script_acp(work=[[edit(".bus/dev.yml")], [{"say": "I could not."}]])
    result = repo.run("work")
    assert result.code == 1 and "nothing else changed" in result.err


def test_in_a_worktree_the_main_checkout_is_refused_and_so_is_a_reviewers_edit(repo, script_acp):
    add_tasks(prepare(repo), "one")
    implement = [[edit(repo / "stray.py")], [edit("src/one.py"), {"say": "Done."}]]
    script_acp(implement=implement, review=[[edit("src/one.py")], [{"say": PASS}]], stage=[[{"say": "Clean."}]])
    result = repo.ok("task", "run", "1", "--auto", "--worktree")
    assert (statuses(repo), repo.status(), result.err.count("was refused")) == (["done"], [], 2)


def test_the_only_runtime_on_path_is_used(sandbox, repo, agents):
    agents.install()
    folder = sandbox.folder("acp")
    folder.write({"script.json": json.dumps({"turns": [[edit("new.py"), {"say": "Done."}]]})})
    program = shlex.join([sys.executable, "-S", str(ACP_AGENT), str(folder / "script.json")])
    (sandbox.bin / "opencode").write_text(f"#!/bin/sh\nexec {program}\n")
    (sandbox.bin / "opencode").chmod(0o755)
    assert "opencode" in repo.ok("work").err
    assert repo.status() == ["?? new.py"]


def test_the_bare_protocol_is_no_agent(repo):
    result = repo.run("--agent", "acp", "work")
    assert result.code == 2 and "script: SCRIPT" in result.err


def test_a_runtimes_own_refusal_is_reported_though_something_else_changed(repo, agents):
    denial = {"tool_name": "Write", "tool_input": {"file_path": str(repo / ".npmrc")}}
    agents.on("work", write={"new.py": ""}, stdout=json.dumps({"type": "result", "permission_denials": [denial]}))
    assert "warning: work: the agent was denied Write on .npmrc" in repo.ok("work").err


def test_doctor_lists_every_runtime_and_warns_of_one_older_than_was_tried(repo, agents):
    agents.install("codex", "claude")  # Both say 1.2.3.
    found = {each["subject"]: each["status"] for each in repo.ok("doctor", "--json").json["findings"]}
    assert [found[name] for name in ("claude", "codex", "opencode", "kimi")] == ["warning", "ok", "absent", "absent"]
