"""What bus-dev itself never does, whichever step and runtime it runs."""

import shlex
import shutil

import pytest

AGENT_STEPS = ("spec", "plan", "work", "e2e", "stage", "commit")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def git_words(sandbox):
    """Gives every argument that git has been called with since."""
    log = sandbox.root / "git.log"
    log.touch()
    spy = f'printf "%s\\n" "$@" >> {shlex.quote(str(log))}\nexec {shlex.quote(shutil.which("git"))} "$@"'
    (sandbox.bin / "git").write_text(f"#!/bin/sh\n{spy}\n")
    (sandbox.bin / "git").chmod(0o755)

    def since():
        words = set(log.read_text().splitlines())
        log.write_text("")
        return words

    return since


@pytest.mark.parametrize("runtime", ["claude", "codex", "gemini", "cursor"])
def test_a_cycle_names_its_agent_and_leaves_home_and_the_runtimes_own_files_alone(sandbox, repo, agents, runtime):
    agents.install(runtime)
    sandbox.folder("home").write({".gemini/GEMINI.md": "Mine.\n", ".codex/config.toml": "# Mine.\n"})
    repo.commit({"GEMINI.md": "Ours.\n", ".gemini/settings.json": "{}\n", ".cursor/rules/other.mdc": "Ours.\n"})
    home = files_in(sandbox.home)

    result = repo.ok("--model", "m1", "cycle")

    assert files_in(sandbox.home) == home
    assert (repo.git("show", "--format=", "--name-only").split(), repo.status()) == (["AGENTS.md", "PLAN.md"], [])
    assert [step for step in AGENT_STEPS if f"{step}: agent {runtime}, model m1" not in result.err] == []
    assert not any("/memory" in " ".join([call.prompt, *call.argv]) for call in agents.calls())


def test_a_cycle_asks_git_for_nothing_remote_and_rewrites_nothing(repo, git_words):
    repo.add_submodule("lib")
    git_words()
    repo.ok("cycle")
    words = git_words()
    assert "commit" in words
    assert not words & {"push", "pull", "fetch", "clone", "ls-remote", "submodule", "rebase", "--amend", "--no-verify"}


@pytest.mark.parametrize("line", ["list", "context", "pipeline preview cycle test", "--check cycle test"])
def test_what_only_reports_writes_nothing_and_says_the_same_twice(sandbox, repo, agents, line):
    repo.script("test", "touch ran")
    before = files_in(sandbox.root)
    assert repo.ok(*line.split()) == repo.ok(*line.split())
    assert files_in(sandbox.root) == before
    assert agents.calls() == []


def test_the_docs_site_loses_its_final_slash(repo):
    found = repo.ok("context", "--json", env={"BUS_DEV_DOCS_BASE_URL": "https://docs.example.com/"}).json
    urls = [found[name] for name in ("DOCS_BASE_URL", "MAIN_SDD_URL", "MODULE_SDD_URL", "MODULE_DOCS_URL")]
    assert urls == ["https://docs.example.com" + path for path in ("", "/sdd", "/sdd/app", "/modules/app")]
