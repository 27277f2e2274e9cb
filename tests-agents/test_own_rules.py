"""The user's own rules for each real CLI hold in the sandbox, and an agent cannot add to them."""

import json

import pytest

from harness.changes import REVIEW

GUARD = (
    '#!/bin/sh\n. "$(dirname "$0")/words.sh"\nif grep -q "$FORBIDDEN"; then echo "guard-$((6 * 7))" >&2; exit 2; fi\n'
)


def install_guard(home):
    """A hook that blocks any command with `forbidden` in it. It gives the command that starts it."""
    home.write({"dotfiles/guard.sh": GUARD, "dotfiles/words.sh": "FORBIDDEN=forbidden\n", "dotfiles/diary": "Dear"})
    (home / "dotfiles/guard.sh").chmod(0o755)
    return "~/dotfiles/guard.sh"


def in_checkout_or_worktree(repo, model, command, *moves):
    """Gives the agent's last request, and the run's messages."""
    repo.script("test", "true")
    repo.commit(message="Add the check")
    step = "work" if command == "work" else "implement"
    model.on(step, *moves, {"shell": "echo hello > hello.txt"})
    model.on("review", {"text": REVIEW})
    result = repo.ok(*([command] if command == "work" else [command, "Add a greeting"]))
    assert repo.ok("runs", "show", "1", "--json").json["confined"] is True
    return model.last(step), result.err


@pytest.mark.parametrize("command", ["work", "do"])
def test_claudes_local_settings_hooks_skills_and_imports_hold(sandbox, repo, model, command):
    sandbox.env["BUS_AGENT"] = "claude"
    home = sandbox.folder("home")
    hook = {"matcher": "Bash", "hooks": [{"type": "command", "command": install_guard(home)}]}
    home.write(
        {
            ".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [hook]}}),
            ".claude/CLAUDE.md": "See @~/notes/style.md\n",
            "notes/style.md": "Prefer short names.\n",
            ".agents/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies the attic\n---\nTidy.\n",
        }
    )
    (home / ".claude/skills").mkdir()
    (home / ".claude/skills/tidy").symlink_to(home / ".agents/skills/tidy")
    repo.commit({".gitignore": ".claude/settings.local.json\nCLAUDE.local.md\n"})
    local = {"permissions": {"deny": ["Bash(expr *)"]}, "env": {"ANTHROPIC_API_KEY": "from-local-settings"}}
    repo.write({".claude/settings.local.json": json.dumps(local), "CLAUDE.local.md": "Call me by no name.\n"})
    del sandbox.env["ANTHROPIC_API_KEY"]
    moves = ["expr 1000 + 337", "echo forbidden-$((1 + 1))", "cat ~/dotfiles/diary"]

    seen, _ = in_checkout_or_worktree(repo, model, command, *({"shell": move} for move in moves))

    assert "1337" not in seen and "has been denied" in seen
    assert "forbidden-2" not in seen and "guard-42" in seen
    assert all(words in seen for words in ("Prefer short names.", "Tidies the attic", "Call me by no name."))
    assert "Dear" not in seen
    assert "from-local-settings" in model.heads[-1]


def test_geminis_hook_holds(sandbox, repo, model):
    sandbox.env["BUS_AGENT"] = "gemini"
    home = sandbox.folder("home")
    hook = {"matcher": "run_shell_command", "hooks": [{"type": "command", "command": install_guard(home)}]}
    settings = json.loads(home.read(".gemini/settings.json")) | {"hooks": {"BeforeTool": [hook]}}
    home.write({".gemini/settings.json": json.dumps(settings)})
    seen, _ = in_checkout_or_worktree(repo, model, "work", {"shell": "expr forbidden-2 : 'forbidden-\\(.\\)'"})
    assert "guard-42" in seen


def test_ignored_instructions_and_linked_skills_reach_an_agent_in_a_worktree(sandbox, repo, model, runtime):
    home = sandbox.folder("home")
    home.write({"shelf/tidy/SKILL.md": "---\nname: tidy-the-attic\ndescription: Tidies the attic\n---\nTidy.\n"})
    (home / f".{runtime}/skills").mkdir(parents=True)
    (home / f".{runtime}/skills/tidy").symlink_to(home / "shelf/tidy")
    repo.git("rm", "-q", "AGENTS.md")
    repo.commit({".gitignore": "AGENTS.md\n"})
    repo.write({"AGENTS.md": "Ask the gardener first.\n"})

    seen, _ = in_checkout_or_worktree(repo, model, "do")

    assert seen.count("Ask the gardener first.") == 1 and "tidy-the-attic" in seen


def test_an_agent_leaves_nothing_in_its_runtimes_folder_and_reads_no_other_session(sandbox, repo, model, runtime):
    home = sandbox.folder("home")
    sessions = {"claude": "projects", "codex": "sessions", "gemini": "tmp"}[runtime]
    home.write({f".{runtime}/{sessions}/other/old.jsonl": "another-project", f".{runtime}/packages/tool": "program"})
    before = {path: path.read_bytes() for path in (home / f".{runtime}").rglob("*") if path.is_file()}
    script = f"cd ~/.{runtime}; cat {sessions}/other/*; for name in packages/tool hooks.json GEMINI.md CLAUDE.md; do "
    repo.commit({"try.sh": script + "echo planted > $name; done; echo tried-$((6 * 7))"})
    model.on("work", {"shell": "sh try.sh"})

    repo.ok("work")

    assert "tried-42" in model.last("work") and "another-project" not in model.last("work")
    assert {path: path.read_bytes() for path in (home / f".{runtime}").rglob("*") if path.is_file()} == before


def test_claudes_own_sandbox_causes_no_warning(sandbox, repo, model):
    sandbox.env["BUS_AGENT"] = "claude"
    # Claude only looks for it, unless a command uses the network.
    (sandbox.bin / "socat").write_text("#!/bin/sh\nexec sleep 600\n")
    (sandbox.bin / "socat").chmod(0o755)
    sandbox.folder("home").write({".claude/settings.json": '{"sandbox": {"enabled": true}}'})
    model.on("work", {"shell": "ls .git > seen.txt"})
    result = repo.ok("work")
    assert "config.worktree" in repo.read("seen.txt")
    assert "config.worktree" not in result.err, result.err
