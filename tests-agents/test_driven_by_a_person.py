"""A coding agent that a person has started finds the skill, and Claude Code calls `verify` over MCP."""

import json
import subprocess

from harness.calculators import PYTEST

SERVERS = {"mcpServers": {"bus-dev": {"command": "bus-dev", "args": ["mcp"]}}}
TOOL = "mcp__bus-dev__verify"
COMMANDS = {
    "claude": ["claude", "-p", "Go on."],
    "codex": ["codex", "exec", "Go on."],
    "gemini": ["gemini", "--skip-trust", "-m", "gemini-2.5-flash", "-p", "Go on."],
}


def drive(repo, *argv):
    env = {**repo.sandbox.env, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    done = subprocess.run(argv, cwd=repo.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=180)
    assert done.returncode == 0, done.stderr


def test_the_skill_is_offered_to_the_model(repo, model, runtime):
    repo.ok("adopt", "--skill")
    drive(repo, *COMMANDS[runtime])
    # Codex lists a skill by its file, and the others by its description.
    assert ("bus-dev/SKILL.md" if runtime == "codex" else "Check code changes with bus-dev") in model.last("")


def test_claude_code_reads_the_skill_and_calls_verify(sandbox, model):
    repo = sandbox.repo(files=PYTEST.files)
    repo.ok("adopt", "--skill")
    repo.commit()
    repo.write(PYTEST.feature)
    model.on("", {"tool": "Skill", "args": {"skill": "bus-dev"}}, {"tool": TOOL, "args": {"require": "proven"}})
    drive(repo, *COMMANDS["claude"], "--mcp-config", json.dumps(SERVERS), "--allowedTools", "Skill", TOOL)
    seen = model.last("")
    assert "Before you say that work is done" in seen and "mcp__bus-dev__accept" not in seen
    assert "tests/test_sub.py::test_sub" in seen and "nothing regressed" in seen
