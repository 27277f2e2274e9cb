import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from busdev_gitops import (
    GitError,
    commit,
    commit_order,
    commit_paths,
    describe_staged,
    finish_interrupted,
    index_fingerprint,
    message_from_rules,
    remove_temporary,
    status,
)


def test_only_what_is_staged_is_committed_with_the_message_as_given(project):
    project.write({"a.txt": "half\n"}).git("add", "a.txt")
    project.write({"a.txt": "whole\n"}).git("config", "commit.cleanup", "strip")
    project.hook("pre-commit", "echo checked")
    made = commit(project.repo, "#12: fix é\n\n# Heading\n")
    assert (made.id, made.subject) == (project.repo.head(), "#12: fix é")
    assert "checked" in made.output
    assert project.git("log", "-1", "--format=%B") == "#12: fix é\n\n# Heading"
    assert project.git("show", "HEAD:a.txt") == "half"


def test_a_hook_that_rewrites_a_file_gets_a_hint_that_works(project):
    project.write({"a.txt": "untidy\n"}).git("add", "a.txt")
    hook = project.hook("pre-commit", "echo tidy > a.txt; echo reformatted; exit 1")
    with pytest.raises(GitError, match="reformatted") as caught:
        commit(project.repo, "Tidy up")
    assert "rewrote a.txt: review that and stage again" in caught.value.hint
    hook.unlink()
    subprocess.run(caught.value.hint.partition("message: ")[2], shell=True, check=True, env=project.env)
    assert project.git("log", "--format=%s") == "Tidy up\nStart"


def test_failed_signing_commits_nothing(project):
    project.write({"a.txt": "x"}).git("add", "a.txt")
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    before = project.repo.head(), index_fingerprint(project.repo)
    with pytest.raises(GitError, match="sign") as caught:
        commit(project.repo, "Sign")
    assert "signing" in caught.value.hint
    assert (project.repo.head(), index_fingerprint(project.repo)) == before


def test_the_index_fingerprint_follows_content_only(project):
    before = index_fingerprint(project.repo)
    project.write({"a.txt": "a\n"}).git("add", "a.txt")
    assert index_fingerprint(project.repo) == before
    project.write({"a.txt": "b\n"}).git("add", "a.txt")
    assert index_fingerprint(project.repo) != before


def test_submodules_come_before_what_holds_them(project, library, new_project):
    inner = library.add_submodule(new_project("inner", files={"i": ""}), "inner")
    assert commit_order(project.repo) == []
    for each in (project, inner):
        each.write({"new": ""}).git("add", "new")
    assert commit_order(project.repo) == [inner.repo, project.repo]
    assert commit_order(project.repo, "src") == []


def test_a_huge_lock_file_does_not_crowd_out_a_source_line(project):
    project.git("config", "color.ui", "always")
    project.git("config", "diff.external", "false")
    files = {"package-lock.json": "locked\n" * 700_000, "big.txt": "é line\n" * 100_000, "logo.png": b"\0PNG"}
    project.write(files | {"wide.js": "x" * 500_000, "z.py": b"answer = 42 # \xff\n"}).git("add", "-A")
    text = describe_staged(project.repo, 8000)
    assert 7000 < len(text.encode()) <= 8000
    assert "+answer = 42" in text
    assert "added package-lock.json (+700000 -0, lock file)" in text
    assert "added logo.png (binary)" in text
    assert "+locked" not in text
    assert "\x1b" not in text


@pytest.mark.parametrize("limit", [0, 30, 500, 5000])
def test_the_limit_holds_for_many_files(project, limit):
    project.write({f"d/{n}": f"{n}\n" * 200 for n in range(100)}).git("add", "-A")
    text = describe_staged(project.repo, limit)
    assert len(text.encode()) <= limit
    assert text.startswith("100 files changed"[:limit])


@pytest.mark.parametrize(
    ("files", "command", "subject"),
    [
        ({"a.txt": "x"}, "status", "Update a.txt"),
        ({"n": "x", "o": "y"}, "rm a.txt", "Add n and o; remove a.txt"),
        ({}, "mv a.txt c.txt", "Rename a.txt to c.txt"),
        ({f"docs/page-{n}.md": str(n) for n in range(9)}, "status", "Add 9 files in docs"),
        ({"new\nline": "x"}, "status", r"Add 'new\nline'"),
    ],
)
def test_rules_build_a_precise_subject(project, files, command, subject):
    project.write(files).git(*command.split())
    project.git("add", "-A")
    assert message_from_rules(project.repo).startswith(f"{subject}\n\n- ")


def test_committing_paths_leaves_the_rest_staged(project, library):
    project.write({"a.txt": "mine", "new *": "x", "new 2": "mine", ".env": "x"}).git("add", "a.txt")
    (project.root / "src/b.txt").unlink()
    project.write({"src/b.txt/c": "a folder now"})
    library.write({"lib.txt": "x", "mine": "x"}).git("add", "mine")
    paths = ["new *", "src", "lib/lib.txt", ".env", "never existed"]
    made = commit_paths(project.repo, paths, "Do it")
    assert [each.id for each in made] == [library.repo.head(), project.repo.head()]
    assert project.git("show", "--name-only", "--format=").split("\n") == ["lib", "new *", "src/b.txt", "src/b.txt/c"]
    assert project.git("status", "--porcelain") == 'M  a.txt\n M lib\n?? "new 2"'
    assert library.git("status", "--porcelain") == "A  mine"
    assert commit_paths(project.repo, paths, "Do it") == []


def test_committing_paths_finishes_what_a_kill_interrupted(project, library):
    library.commit({"lib.txt": "x"})
    index = (project.root / ".git/index").read_bytes()
    paths = ["lib/lib.txt", "new"]
    assert len(commit_paths(project.write({"new": "x"}).repo, paths, "Do it")) == 1
    project.write({".git/index": index})
    assert commit_paths(project.repo, paths, "Do it") == []
    assert status(project.repo).dirty == ()


def test_rejected_paths_are_not_left_staged(new_project):
    project = new_project("fresh").write({"new": "x"})
    hook = project.hook("pre-commit", "git diff --cached --name-only; exit 1")
    with pytest.raises(GitError, match="\nnew"):
        commit_paths(project.repo, ["new"], "Begin")
    assert status(project.repo).staged == ()
    hook.unlink()
    assert commit_paths(project.repo, ["new"], "Begin")[0].subject == "Begin"


def test_paths_are_not_committed_in_the_middle_of_a_merge(project):
    project.git("switch", "-c", "other")
    project.commit({"other": ""})
    project.git("switch", "main")
    project.git("merge", "--no-commit", "--no-ff", "other")
    with pytest.raises(GitError, match="merge is under way"):
        commit_paths(project.write({"new": ""}).repo, ["new"], "Do it")


def test_a_hooks_question_is_shown_while_it_waits(project, tmp_path):
    answer, seen = tmp_path / "answer", []
    project.hook(
        "pre-commit", f"printf 'Go on? '; for _ in $(seq 600); do test -e {answer} && exit; sleep 0.05; done; false"
    )
    project.write({"a.txt": "new"})
    assert commit_paths(project.repo, ["a.txt"], "Change", show=lambda text: (seen.append(text), answer.touch()))
    assert seen == ["Go on? "]


def test_the_index_of_a_commit_under_way_is_not_removed_from_under_it(project, tmp_path):
    project.commit({"kept.txt": "kept\n"})
    project.write({"new.txt": "new\n"})
    named = tmp_path / "index-path"
    project.hook("pre-commit", f'echo "$GIT_INDEX_FILE" > {named}.part; mv {named}.part {named}; sleep 1')

    with ThreadPoolExecutor() as pool:
        made = pool.submit(commit_paths, project.repo, ["new.txt"], "Add it")
        while not named.exists() and not made.done():
            time.sleep(0.01)
        folder = Path(named.read_text().strip()).parent
        remove_temporary(folder)
        made.result()

    assert not folder.exists()
    assert project.git("diff", "--name-status", "HEAD~", "HEAD") == "A\tnew.txt"


@pytest.mark.parametrize("staged_since", [False, True])
def test_the_index_follows_a_commit_that_was_cut_off_unless_it_changed(project, monkeypatch, staged_since):
    project.commit({"kept.txt": "kept\n"})
    project.write({"new.txt": "new\n"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("busdev_gitops.commits.making._match_index", Mock(side_effect=KeyboardInterrupt))
        commit_paths(project.repo, ["new.txt"], "Add it")
    if staged_since:
        project.write({"new.txt": "mine\n"}).git("add", "new.txt")

    assert len(finish_interrupted(project.repo)) == (0 if staged_since else 1)

    assert project.git("status", "--short") == ("M  new.txt" if staged_since else "")
    assert not list(project.repo.git_dir.glob("busdev-journal-*"))
