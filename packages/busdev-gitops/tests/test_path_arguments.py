"""A path may be a `str` or a `Path`, absolute or from the root."""

from pathlib import Path

import pytest

import busdev_gitops as gitops


@pytest.fixture(params=["relative str", "relative Path", "absolute str", "absolute Path", "symlinked Path"])
def spell(request, project, tmp_path):
    place, kind = request.param.split()
    (tmp_path / "link").symlink_to(project.root)
    base = {"relative": Path(), "absolute": project.root, "symlinked": tmp_path / "link"}[place]
    return lambda name: {"str": str, "Path": Path}[kind](base / name)


def test_paths_in_the_work_tree(project, spell, tmp_path):
    repo, scope, file = project.repo, spell("src"), spell("src/b.txt")
    before = gitops.take_snapshot(repo, tmp_path / "store", scope)
    project.write({"a.txt": "changed\n", "src/b.txt": "changed\n"})
    after = gitops.take_snapshot(repo, tmp_path / "store", scope, since=before)
    assert before.read(file) == repo.committed(file) == b"b\n"
    assert b"+changed" in gitops.make_patch(before, after, [file])
    assert gitops.status(repo, scope) == gitops.status(repo, "src") != gitops.status(repo)
    assert list(gitops.uncommitted(repo, scope)) == ["src/b.txt"]
    assert list(gitops.uncommitted(repo, spell("."))) == ["a.txt", "src/b.txt"]
    assert gitops.tree_fingerprint(repo, scope=scope) == gitops.tree_fingerprint(repo, scope="src")
    assert gitops.changes_since(repo, "HEAD", scope=scope) == gitops.changes_since(repo, "HEAD", scope="src")
    assert gitops.commit_order(repo, scope) == gitops.commit_order(repo, "src")
    assert gitops.names_on_branches(repo, scope) == gitops.names_on_branches(repo, "src")
    with gitops.staging_only(repo, [file]) as view:
        assert view.line("diff", "--cached", "--name-only") == "src/b.txt"
    gitops.stage(repo, scope)
    assert project.git("diff", "--cached", "--name-only") == "src/b.txt"
    gitops.restore_index(before, [file])
    assert gitops.restore(before, [file]) == []
    assert project.git("status", "--short") == " M a.txt"
    gitops.commit_paths(repo, [spell("a.txt")], "Change a")
    assert project.git("status", "--short") == ""


def test_other_paths_as_strings(project, env, tmp_path):
    repo = gitops.discover(str(project.root), env)
    assert repo == gitops.Repository(str(repo.root), str(repo.git_dir), str(repo.common_dir), env) == project.repo
    assert repo.ignores(".env") and not repo.is_tracked_executable("a.txt")
    assert gitops.matching([Path("src/b.txt"), "a.txt"], ["src"]) == ["src/b.txt"]
    store = str(tmp_path / "store")
    gitops.take_snapshot(repo, store).save("before")
    hook = project.hook("pre-commit", "exit 1")
    [control] = gitops.changed_controls(gitops.load_snapshot(repo, store, "before"))
    control.write_earlier(str(hook))
    assert not hook.exists()
    (gitops.add_worktree(repo, "side").root / "a.txt").write_text("side\n")
    assert gitops.discard_worktree(repo, "side", str(tmp_path / "side.patch"))


@pytest.mark.parametrize("path", ["../other", Path("src/../../other"), "/other"])
def test_a_path_outside_the_work_tree_is_refused(project, path):
    with pytest.raises(gitops.GitError, match="other"):
        gitops.status(project.repo, path)
