"""The guard against files that run by themselves, and against the settings of repositories inside the tree."""

import subprocess
import time

import pytest

from busdev_gitops import AutorunGuard, Planted, status


def act(project, commands, *, locked=None, **options):
    planted = Planted()
    with AutorunGuard(project.repo, **options).watching(planted, locked=locked, stages=True):
        subprocess.run(["sh", "-ec", commands], cwd=project.root, env=project.env, check=True)
    return planted


@pytest.fixture
def marker(tmp_path):
    return tmp_path / "marker"


SHORTHANDS = """
arm() { git config --file "$1" core.fsmonitor "touch $MARKER; false"; }
bare() { git init -q --bare "$1"; git config --file "$1/config" core.bare false; arm "$1/config"; }
hook() { printf '#!/bin/sh\\ntouch $MARKER' > "$1"; chmod +x "$1"; }
"""


@pytest.mark.parametrize(
    "commands",
    [
        "git init -q src; arm src/.git/config",
        "git init -q src; git -C src config include.path ../more; arm src/more",
        "git init -q src; mv src/.git/config c; ln -s ../../c src/.git/config; arm c",
        "git init -q --separate-git-dir=store src; arm store/config",
        "git init -q --separate-git-dir=.git/store src; arm .git/store/config",
        "bare store; ln -s ../store src/.git",
        "bare src; git -C src config core.worktree .",
        "git init -q src; git -C src config extensions.worktreeConfig true; arm src/.git/config.worktree",
        "git init -q src; bare .git/store; echo ../../.git/store > src/.git/commondir",
        "git init -q src; git -C src add .; hook src/.git/hooks/post-index-change",
    ],
)
@pytest.mark.parametrize("guarded", [True, False])
def test_the_users_git_does_not_obey_a_new_repository(project, marker, commands, guarded):
    project.env["MARKER"] = str(marker)
    commands = SHORTHANDS + commands
    if guarded:
        assert act(project, commands).git_settings
    else:
        subprocess.run(["sh", "-ec", commands], cwd=project.root, env=project.env, check=True)
    project.at("src").run("add", "--force", "--renormalize", "b.txt")
    project.at("src").run("status")
    assert marker.exists() != guarded


def test_an_ordinary_clone_is_left_as_it_is(project, new_project):
    other = new_project("other", files={"a": "a"})
    assert act(project, f"git clone -q {other.root} build/other; git -C build/other config user.name Me") == Planted()


def test_a_new_repository_keeps_its_harmless_settings(project):
    act(project, """git init -q src; cd src; git remote add origin 'a "b" \\c'; git config core.pager x""")
    assert project.at("src").git("config", "remote.origin.url") == 'a "b" \\c'
    assert project.at("src").run("config", "core.pager").returncode == 1


def test_the_users_nested_repository_gets_its_own_settings_back(project, new_project):
    inner = new_project("app/inner", files={"a": "a"})
    inner.git("config", "core.pager", "mine")
    hook = inner.hook("pre-commit", "true")
    assert act(project, "git -C inner config branch.main.remote origin") == Planted()

    planted = act(project, "git -C inner config core.pager planted; rm inner/.git/hooks/pre-commit")

    assert (inner.git("config", "core.pager"), hook.exists()) == ("mine", True)
    assert "planted" in (planted.copies / "git/inner/.git/config").read_text()


@pytest.mark.parametrize(
    "commands", ["git init -q --bare store; echo 'gitdir: ../store' > lib/.git", "rm lib/.git; git init -q lib"]
)
def test_a_submodule_is_pointed_back_at_its_own_repository(project, library, commands):
    pointer = project.read("lib/.git")
    assert act(project, commands).git_settings
    assert project.read("lib/.git") == pointer


def test_a_reader_does_not_obey_what_is_planted_while_the_process_still_works(project, new_project, marker):
    planted = Planted()
    with AutorunGuard(project.repo).watching(planted, locked=None, stages=False):
        inner = new_project("app/inner", files={"a": "a", ".gitattributes": "* filter=x\n"})
        project.git("add", "inner")
        inner.git("config", "filter.x.clean", f"touch {marker}; cat")
        inner.write({"a": "b"})
        status(project.repo)
    assert not marker.exists() and planted.git_settings == ["inner/.git/config"]


@pytest.mark.parametrize(
    "path",
    [
        ".envrc",
        "src/.envrc",
        ".Husky/pre-commit",
        "lefthook.yml",
        ".claude/hooks/a.py",
        ".codex/config.toml",
        ".vscode/tasks.json",
        "hooks/pre-commit",
        "more.gitconfig",
        "strip.py",
    ],
)
def test_a_new_autorun_file_is_set_aside(project, path):
    project.git("config", "core.hooksPath", "hooks")
    project.git("config", "include.path", "../more.gitconfig")
    project.git("config", "filter.x.clean", "python3 -m strip")
    planted = act(project, f"mkdir -p $(dirname {path}); echo '# planted' > {path}; git add -A")
    assert (planted.files, project.git("status", "--porcelain")) == ([path], "")
    assert (planted.copies / "files" / path).read_text() == "# planted\n"


@pytest.mark.parametrize(
    "path", [".vscode/extensions.json", ".claude/notes.md", "build/app/.envrc", "node_modules/a/.husky/x"]
)
def test_other_files_and_those_of_builds_and_packages_stay(project, path):
    assert act(project, f"mkdir -p $(dirname {path}); echo x > {path}") == Planted()


def test_a_link_does_not_get_round_the_guard(project):
    project.commit({"scripts/check": "mine\n"})
    (project.root / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    planted = act(project, "echo x > src/tasks.json; ln -s src .vscode; echo x > scripts/check")
    assert (planted.files, project.read("scripts/check")) == ([".vscode", "scripts/check"], "mine\n")


def test_a_change_to_a_file_that_the_sandbox_locks_is_the_users(project):
    project.commit({".claude/settings.json": "{}"})
    locked = AutorunGuard(project.repo).existing()
    assert act(project, "echo mine > .claude/settings.json", locked=locked) == Planted()
    planted = act(project, "mv .claude old; mkdir .claude; echo x > .claude/settings.json", locked=locked)
    assert (planted.files, project.read(".claude/settings.json")) == ([".claude/settings.json"], "mine\n")


def test_a_worktree_that_the_user_makes_meanwhile_is_left_alone(project):
    project.commit({".envrc": "mine\n"})
    assert act(project, "git worktree add -q .claude/worktrees/other") == Planted()


def test_a_folder_that_was_listed_before_is_listed_again_when_it_changes(project, monkeypatch):
    later = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert act(project, "sleep 0.05") == Planted()
    assert act(project, "echo x > src/.envrc").files == ["src/.envrc"]
