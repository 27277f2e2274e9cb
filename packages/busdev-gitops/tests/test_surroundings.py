"""Which changes beside a commit's own files make for another environment, and which do not."""

import os
import subprocess

import pytest

from busdev_gitops import add_worktree, discover, surroundings

SITE = "lib/python3.12/site-packages"
FILES = [
    "app/node_modules/left/lib/index.js",
    f"app/.venv/{SITE}/six.py",
    "app/src/version.py",
    "app/data/seed.sql",
    f"active/{SITE}/attr/core.py",
    "editable/src/helper.py",
    "linked/index.js",
    "node_modules/above/index.js",
    "usr/bin/tool",
    f"usr/{SITE}/yaml/loader.py",
    "usr/lib/node_modules/jest/index.js",
    f"home/.local/{SITE}/mine.py",
    "on-pythonpath/extra.py",
    f"pipx/{SITE}/plugin.py",
    f"pyenv/versions/3.12/{SITE}/numpy.py",
]


@pytest.fixture
def machine(project, tmp_path):
    machine = project.at("..")
    project.commit({".gitignore": "node_modules/\n.venv/\nversion.py\ndata/\nbuild/\n"})
    machine.write(dict.fromkeys(FILES, "old\n"))
    machine.write({f"{folder}/pyvenv.cfg": "" for folder in ("app/.venv", "active", "pipx")})
    machine.write({f"app/.venv/{SITE}/helper.pth": f"{tmp_path}/editable/src\n", "pipx/bin/pytest": ""})
    machine.write({"pyenv/shims/python": ""})
    (project.root / "node_modules/linked").symlink_to(tmp_path / "linked")
    (project.root / "node_modules/own").symlink_to("../src")
    (tmp_path / "usr/bin/pytest").symlink_to(tmp_path / "pipx/bin/pytest")
    (tmp_path / "usr/bin/git").symlink_to(subprocess.getoutput("command -v git"))
    project.env["PATH"] = f"{tmp_path}/usr/bin:{tmp_path}/pyenv/shims"
    project.env["VIRTUAL_ENV"] = f"{tmp_path}/active"
    project.env["PYTHONPATH"] = f"{tmp_path}/on-pythonpath"
    return machine


def digest(project, **variables):
    return surroundings(discover(project.root, project.env | variables), copy=["data"]).digest


def test_an_edit_counts_even_if_it_keeps_the_size_and_the_time(project, machine):
    for name in FILES:
        before = digest(project)
        old = (machine.root / name).stat()
        machine.write({name: "new\n"})
        os.utime(machine.root / name, ns=(old.st_atime_ns, old.st_mtime_ns))
        assert digest(project) != before, name


def test_removing_a_file_counts(project, machine):
    for name in FILES:
        before = digest(project)
        (machine.root / name).unlink()
        assert digest(project) != before, name


def test_working_in_the_project_does_not_count(project, machine, tmp_path):
    package = project.root / "node_modules/left/lib/index.js"
    os.link(package, tmp_path / "in-the-store")
    before = digest(project)
    os.link(package, tmp_path / "in-another-project")
    project.commit({"src/b.txt": "edited\n"})
    project.write({"build/out.bin": "", "node_modules/.cache/x": "", f".venv/{SITE}/__pycache__/six.pyc": ""})
    assert digest(project) == before


def test_path_counts_by_what_it_leads_to(project, machine, tmp_path):
    path = project.env["PATH"]
    (tmp_path / "alias").symlink_to(tmp_path / "usr/bin")
    assert digest(project, PATH=f"{tmp_path}/gone:{tmp_path}/alias:{path}:.") == digest(project)
    assert digest(project, PATH=":".join(reversed(path.split(":")))) != digest(project)


def test_a_link_that_leads_in_a_circle_is_followed_once(project, machine, tmp_path):
    before = digest(project)
    (tmp_path / "linked/again").symlink_to(tmp_path / "linked")
    (tmp_path / "linked/itself").symlink_to("itself")
    assert digest(project) != before


def test_a_worktree_is_known_to_be_older_than_an_install(project, machine):
    worktree = add_worktree(project.repo, "work")
    assert surroundings(project.repo).predate(worktree)
    (project.root / "node_modules/left/lib/index.js").unlink()
    assert not surroundings(project.repo).predate(worktree)
