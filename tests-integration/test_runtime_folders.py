"""What a confined agent gets of its runtime's folder, its user's rules and its login. Every login is made up."""

import json

import pytest

from harness.changes import ready
from harness.confining import allow_confining, fetch, web_server


@pytest.fixture
def home(sandbox):
    allow_confining(sandbox)
    del sandbox.env["ALL_PROXY"]
    return sandbox.folder("home")


def printed(repo, shell, *words, step="work"):
    """What the agent's shell command prints, and the run's messages."""
    log = repo.agents.folder / "printed"
    repo.agents.on(step, shell=f"set +e; ({shell}) > {log} 2>/dev/null; true")
    result = repo.ok(*words, step)
    return log.read_text(), result.err


def test_an_agent_cannot_change_codex_or_its_settings_and_reads_no_other_session(repo, home):
    repo.agents.install("codex")
    files = {
        ".codex/packages/bin/codex": "program",
        ".codex/sessions/old": "private",
        ".codex/history.jsonl": "private",
    }
    home.write(files)
    plant = "for name in packages/bin/codex config.toml hooks.json sessions/new; do echo planted > $name; done"

    seen, _ = printed(repo, f"cd ~/.codex; cat packages/bin/codex sessions/* history.jsonl; {plant}")

    assert seen == "program"
    assert {
        str(path.relative_to(home.root)): path.read_text() for path in home.root.glob(".codex/**/*") if path.is_file()
    } == files
    assert printed(repo, "cd ~/.codex; ls -d config.toml hooks.json sessions/*")[0] == "sessions/new\n"


def test_a_login_that_the_agent_renews_by_renaming_is_saved(sandbox, repo, home):
    home.write({".claude/.credentials.json": '{"refreshToken": "first"}'})
    renew = "cd ~/.claude; sed s/first/second/ .credentials.json > new; mv new .credentials.json"
    printed(repo, renew)
    assert json.loads(home.read(".claude/.credentials.json")) == {"refreshToken": "second"}
    assert list(sandbox.root.glob("tmp/*-runtime-*")) == []


def test_a_folder_that_the_user_opens_is_the_real_one(repo, home):
    home.write({".claude/history.jsonl": "mine"})
    repo.commit({".bus/dev.yml": "sandbox: {write: [~/.claude]}\n"})
    assert printed(repo, "cat ~/.claude/history.jsonl")[0] == "mine"


def test_ignored_rules_hold_in_a_worktree_and_are_not_committed(repo, home):
    ignored = {
        "AGENTS.md": "top ",
        "CLAUDE.local.md": "@notes/mine.md ",
        "notes/mine.md": "mine ",
        "src/GEMINI.md": "deep ",
    }
    local = {"hooks": {"Stop": [{"hooks": [{"command": "~/dotfiles/guard.sh"}]}]}}
    home.write({"dotfiles/guard.sh": "guard"})
    ready(repo, {".gitignore": "AGENTS.md\n*.local.md\nGEMINI.md\nnotes/\n.claude/\n"})
    repo.write(
        {
            **ignored,
            ".claude/settings.local.json": json.dumps(local),
            ".claude/rules/a.md": "rule ",
            "notes/other.md": "other",
        }
    )
    log = repo.agents.folder / "printed"
    names = " ".join([*ignored, "notes/other.md", ".claude/rules/a.md", "~/dotfiles/guard.sh"])
    look = f"set +e; echo changed > AGENTS.md; cat {names} > {log}"
    repo.agents.on("implement", shell=f"{look}; echo hello > hello.txt; git add -A; true")

    branch = repo.ok("do", "Add a greeting", "--json").json["branch"]

    assert log.read_text() == "top @notes/mine.md mine deep rule guard"
    assert repo.git("diff", "--name-only", "HEAD", branch) == "hello.txt"


def test_a_hook_that_only_the_project_names_is_reported_until_it_is_shown(repo, home):
    home.write({"guard.sh": "guard"})
    repo.commit({".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "~/guard.sh"}]}]}})})
    seen, err = printed(repo, "cat ~/guard.sh")
    assert seen == "" and "guard.sh, which the sandbox hides" in err and "sandbox.read" in err
    repo.commit({".bus/dev.yml": "sandbox: {read: [~/guard.sh]}\n"})
    seen, err = printed(repo, "cat ~/guard.sh")
    assert seen == "guard" and "hides" not in err


def test_a_keyring_login_is_refused_before_the_agent_starts(repo, home):
    repo.agents.install("codex")
    home.write({".codex/config.toml": 'cli_auth_credentials_store = "keyring"\n'})
    result = repo.run("work")
    assert (result.code, repo.agents.calls()) == (1, [])
    assert "keyring" in result.err and "codex -c cli_auth_credentials_store=file login" in result.err
    assert "cli_auth_credentials_store=file" in repo.run("doctor").out
    repo.ok("--sandbox", "off", "work")


def test_extra_hosts_are_added_to_the_registries_and_hosts_replaces_them(sandbox, repo, home):
    with web_server() as registry, web_server() as extra:
        sandbox.env["npm_config_registry"] = registry.url
        for key in ("extra_hosts", "hosts"):
            repo.commit({"package.json": "{}", ".bus/dev.yml": f"sandbox: {{{key}: ['{extra.address}']}}\n"})
            printed(repo, f"{fetch(registry)}; {fetch(extra)}")
    assert (len(registry.seen), len(extra.seen)) == (1, 2)


def test_an_agent_that_has_reached_its_model_is_not_stopped_and_keeps_its_401(sandbox, repo, home):
    with web_server() as model, web_server() as other:
        sandbox.env["ANTHROPIC_BASE_URL"] = model.url
        retrying = f"set +e; {fetch(model)}; {fetch(other)}; sleep 2.1; {fetch(other)}; sleep 1"
        repo.agents.on("work", shell=retrying, replay="401")
        result = repo.run("work")
    assert result.code == 1 and "not logged in" in result.err and "got no answer" not in result.err


def test_a_telemetry_host_is_refused_without_a_warning(repo, home):
    repo.agents.install("codex")
    with web_server() as collector:
        home.write({".codex/config.toml": f'[otel.exporter.otlp-http]\nendpoint = "{collector.url}"\n'})
        seen, err = printed(repo, f"{fetch(collector)} 2>&1 | tail -1")
    assert "403" in seen and "warning" not in err


def test_an_ignored_plan_or_spec_can_be_written_by_its_step(repo, home):
    repo.git("rm", "-q", "--cached", "--ignore-unmatch", "AGENTS.md", "PLAN.md")
    repo.commit({".gitignore": "AGENTS.md\nPLAN.md\n"})
    repo.write({"AGENTS.md": "Old.\n", "PLAN.md": "- [ ] Old\n"})
    repo.agents.on("work", write={"PLAN.md": "- [x] Add a greeting\n"})
    repo.ok("spec", "plan", "work")
    assert (repo.read("AGENTS.md"), repo.read("PLAN.md")) == ("Keep changes small.\n", "- [x] Add a greeting\n")
