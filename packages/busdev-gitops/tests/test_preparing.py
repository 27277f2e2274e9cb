import base64
import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from busdev_gitops import (
    Manifest,
    add_worktree,
    changed_manifests,
    checkout_environment,
    keeping_hooks,
    left_behind,
    note_set_up,
    prepare_checkout,
    status,
)

PYTHON = {"pyproject.toml": '[project]\nname = "greet"\n', "src/greet/__init__.py": "", ".gitignore": ".venv\n"}
NODE = {"package.json": '{"dependencies": {"dep": "1"}}', ".gitignore": "node_modules\n"}
SITE = f"lib/python3.{sys.version_info.minor}/site-packages"
WHERE = "import greet; print(greet.__file__)"


def prepared(project, branch="one", **options):
    worktree = add_worktree(project.repo, branch)
    prepare_checkout(project.repo, worktree, **options)
    assert not status(worktree).dirty
    return project.at(worktree.root)


def environment(project, worktree, scope=""):
    return checkout_environment(project.env, project.repo, worktree.repo, scope)


def output(argv, env):
    return subprocess.run(argv, env=env, cwd="/", check=True, capture_output=True, text=True).stdout.strip()


def virtualenv(folder, project):
    """One with an editable install of the project, and a program that says where that is."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (folder / SITE / "greet.pth").write_text(f"{project.root}/src\n")
    (folder / "bin/where").write_text(f"#!{folder}/bin/python\n{WHERE}\nimport sys; print(sys.prefix)\n")
    (folder / "bin/where").chmod(0o755)


@pytest.mark.parametrize("ignores_itself", [False, True])
def test_a_virtual_environment_runs_the_worktrees_code(new_project, ignores_itself):
    project = new_project("app", files={**PYTHON, ".gitignore": "" if ignores_itself else ".venv\n"})
    virtualenv(project.root / ".venv", project)
    project.write({".venv/.gitignore": "*\n"} if ignores_itself else {})
    before, worktree = project.tree(), prepared(project)
    venv = worktree.root / ".venv"
    assert output([venv / "bin/where"], {}).split() == [f"{worktree.root}/src/greet/__init__.py", str(venv)]
    assert output(["sh", "-c", f". {venv}/bin/activate; echo $VIRTUAL_ENV"], project.env) == str(venv)
    assert project.tree() == before


@pytest.mark.parametrize("kept_by", ["the shell", "poetry", "pipenv", "no ignore rule"])
def test_an_environment_kept_elsewhere_is_brought(new_project, env, tmp_path, kept_by):
    project = new_project("my app", files={**PYTHON, ".gitignore": ""})
    mark = base64.urlsafe_b64encode(hashlib.sha256(bytes(project.root)).digest()).decode()[:8]
    folder = Path(env["HOME"], f".cache/pypoetry/virtualenvs/greet-{mark}-py3.11")
    if kept_by == "the shell":
        folder = tmp_path / "envs/greet"
        env |= {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{env['PATH']}"}
    elif kept_by == "pipenv":
        folder = Path(env["HOME"], ".local/share/virtualenvs/greet-abc")
        project.commit({"Pipfile": ""})
        project.at(folder).write({".project": str(project.root)})
    elif kept_by == "no ignore rule":
        folder = project.root / "venv"
    virtualenv(folder, project)
    record = f"{SITE}/greet-1.dist-info/RECORD"
    project.at(folder).write({record: f"{folder}/{SITE}/greet.pth,,\n"})
    worktree = prepared(project)
    assert (worktree.root / ".venv" / record).read_text() == f"{worktree.root}/.venv/{SITE}/greet.pth,,\n"
    inside = environment(project, worktree)
    assert output(["where"], inside).splitlines() == [f"{worktree.root}/src/greet/__init__.py", inside["VIRTUAL_ENV"]]
    assert inside["VIRTUAL_ENV"] == f"{worktree.root}/.venv"
    assert str(folder) not in inside["PATH"]


@pytest.mark.parametrize("layout", ["src/", "", "lib/"])
def test_an_editable_install_in_the_users_site_folder_loses_to_the_worktree(new_project, env, layout):
    project = new_project("app", files={"setup.py": "", f"{layout}greet/__init__.py": ""})
    project.at(env["HOME"]).write({f".local/{SITE}/greet.pth": f"{project.root}/{layout}\n"})
    python, worktree = [sys._base_executable, "-B", "-c", WHERE], prepared(project)
    assert output(python, env) == f"{project.root}/{layout}greet/__init__.py"
    assert output(python, environment(project, worktree)) == f"{worktree.root}/{layout}greet/__init__.py"


def test_no_import_root_hides_another_projects_package_or_the_standard_library(new_project):
    names = {"a": "app", "b": "app", "c": "shared", "d": "json", "tests/fixtures/e": "sample"}
    files = {f"{at}/{path}": "" for at, name in names.items() for path in ("setup.py", f"{name}/__init__.py")}
    project = new_project("app", files=files)
    worktree = prepared(project)
    assert environment(project, worktree)["PYTHONPATH"] == f"{worktree.root}/c"
    assert environment(project, worktree, "b")["PYTHONPATH"] == f"{worktree.root}/b:{worktree.root}/c"


def test_search_paths_follow_from_one_checkout_to_the_next(new_project, env):
    project = new_project("app", files=PYTHON)
    virtualenv(project.root / ".venv", project)
    rest = env["PATH"]
    env |= {"PATH": f"{project.root}/.venv/bin:{project.root}/bin:{rest}", "NODE_PATH": f"{project.root}-two/lib"}
    one, two = prepared(project), prepared(project, "two")
    inside = checkout_environment(environment(project, one), project.repo, two.repo)
    assert inside == environment(project, two)
    assert inside["PATH"].split(":")[:3] == [f"{two.root}/.venv/bin", f"{two.root}/bin", f"{project.root}/bin"]
    assert inside["NODE_PATH"] == env["NODE_PATH"]
    assert inside["PORT"] != environment(project, one)["PORT"]


def test_sources_are_brought_and_builds_and_secrets_are_not(project):
    brought = ["src/_version.py", "api/api.pb.go", "web/routes.gen.ts", "web/generated/client.js", "Cargo.lock"]
    stay = [".env", "local_settings.py", "dist/app.py", "index.js", "index.d.ts", "target/debug/app", "data.sqlite"]
    project.commit({".gitignore": "\n".join(["dist/", "target/", "generated/", "__pycache__/", *brought, *stay])})
    project.write(dict.fromkeys([*brought, *stay, "src/__pycache__/a.pyc"], "x"))
    os.utime(project.root / brought[0], (time.time() + 3600,) * 2)
    worktree = prepared(project)
    assert set(worktree.tree()) == {*brought, *project.git("ls-files").split()}
    assert max((worktree.root / path).stat().st_mtime for path in brought) < (worktree.root / "a.txt").stat().st_mtime
    named = left_behind(project.repo, worktree.repo)
    assert named == [".env", "local_settings.py", "data.sqlite", "dist/", "index.d.ts", "index.js", "target/"]
    chosen = prepared(project, "two", copy=[".env"], skip=[brought[0]]).tree()
    assert ".env" in chosen
    assert brought[0] not in chosen


def test_what_only_an_uncommitted_rule_ignores_is_not_brought(project):
    project.write({".gitignore": "mine.py\nnode_modules\n", "mine.py": "", "node_modules/dep/index.js": ""})
    assert set(prepared(project).tree()) == set(project.git("ls-files").split())


@pytest.mark.parametrize("linked", [False, True])
def test_node_modules_is_a_copy_whose_links_lead_to_the_worktree(new_project, tmp_path, linked):
    project = new_project("app", files={**NODE, "packages/a/index.js": ""})
    if linked:
        (tmp_path / "store").mkdir()
        (project.root / "node_modules").symlink_to(tmp_path / "store")
    files = {"dep/index.js": "one", ".cache/built.js": "", ".bin/dep": f'NODE_PATH="{project.root}/node_modules"'}
    project.at("node_modules").write(files)
    (project.root / "node_modules/.bin/dep").chmod(0o755)
    (project.root / "node_modules/relative").symlink_to("../packages/a")
    (project.root / "node_modules/absolute").symlink_to(project.root / "packages/a")
    worktree = prepared(project)
    copy = worktree.at("node_modules")
    assert {(copy.root / name).resolve() for name in ("relative", "absolute")} == {worktree.root / "packages/a"}
    assert copy.read(".bin/dep") == f'NODE_PATH="{copy.root}"'
    assert os.access(copy.root / ".bin/dep", os.X_OK)
    assert not (copy.root / ".cache").exists()
    with (copy.root / "dep/index.js").open("r+") as file:
        file.write("two")
    assert project.read("node_modules/dep/index.js") == "one"
    prepare_checkout(project.repo, worktree.repo)
    assert copy.read("dep/index.js") == "two"


def test_copying_works_where_the_kernel_cannot_do_it(new_project, monkeypatch):
    project = new_project("app", files=NODE).write({"node_modules/dep/index.js": "x" * 100_000})
    monkeypatch.delattr(os, "copy_file_range", raising=False)
    assert prepared(project).tree() == project.tree()


def test_a_copy_that_a_kill_cut_short_is_made_again(new_project):
    project = new_project("app", files=NODE).write({"node_modules/dep/index.js": "x"})
    project.at(add_worktree(project.repo, "one").root).write({".node_modules.bus-dev-copy/dep/index.js": ""})
    assert prepared(project).tree() == project.tree()


def test_a_go_workspace_above_the_checkouts_lists_the_worktree(new_project, tmp_path):
    project = new_project("app", files={"go.mod": "module app\n"})
    (tmp_path / "go.work").write_text('go 1.22\n\nuse (\n\t./app\n\t"./my lib"\n)\n')
    worktree = prepared(project)
    listed = Path(environment(project, worktree)["GOWORK"]).read_text()
    assert listed == f'go 1.22\n\nuse (\n\t"{worktree.root}"\n\t"{tmp_path}/my lib"\n)\n'


def test_cargo_shares_no_target_folder(new_project, env):
    project = new_project("app", files={"Cargo.toml": ""})
    assert "CARGO_TARGET_DIR" not in environment(project, prepared(project))
    project.at(env["HOME"]).write({".cargo/config.toml": '[build]\ntarget-dir = "/builds"\n'})
    worktree = prepared(project, "two").write({"target/debug/app": ""})
    assert environment(project, worktree)["CARGO_TARGET_DIR"] == f"{worktree.root}/target"
    assert not status(worktree.repo).dirty


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"package.json": '{"dependencies": {"dep": "2"}}'}, [Manifest("package.json", True)]),
        ({"packages/new/package.json": "{}"}, [Manifest("packages/new/package.json", True)]),
        ({"package.json": "{"}, [Manifest("package.json", True)]),
        ({"go.mod": "module app\n"}, [Manifest("go.mod", False)]),
        ({"pyproject.toml": '[project]\nname = "other"\n'}, [Manifest("pyproject.toml", False)]),
        ({"package.json": '\ufeff{"scripts": {},\r\n "dependencies": {"dep": "1"}}'}, []),
        ({"pyproject.toml": f"# Ours.\n{PYTHON['pyproject.toml']}[tool.ruff]\n"}, []),
        ({"test/fixtures/app/package.json": "{}"}, []),
    ],
)
def test_which_changes_call_for_an_install(new_project, change, expected):
    project = new_project("app", files={**PYTHON, **NODE}).write({"node_modules/dep/index.js": ""})
    worktree = prepared(project).write(change)
    assert changed_manifests(worktree.repo) == expected
    note_set_up(worktree.repo)
    assert changed_manifests(worktree.repo) == []


def test_a_module_minds_only_the_manifests_in_and_above_it(new_project):
    project = new_project("app", files={**NODE, "a/package.json": "{}", "b/package.json": "{}"})
    worktree = prepared(project, scope="a")
    worktree.write({f"{at}package.json": '{"name": "x"}' for at in ("", "a/", "b/")})
    assert [manifest.path for manifest in changed_manifests(worktree.repo)] == ["a/package.json", "package.json"]


def test_a_dependency_that_landed_is_installed_until_the_user_has_it_too(new_project):
    project = new_project("app", files=NODE).write({"node_modules/dep/index.js": ""})
    os.utime(project.root / "node_modules", (0, 0))
    change = {"package.json": json.dumps({"dependencies": {"dep": "1", "more": "1"}})}
    note_set_up(prepared(project).write(change).repo)
    project.commit(change)
    assert changed_manifests(prepared(project, "two").repo) == [Manifest("package.json", True)]
    project.write({"node_modules/more/index.js": ""})
    assert changed_manifests(prepared(project, "three").repo) == []


def test_an_extension_that_was_built_in_place_is_built_again(new_project):
    project = new_project("app", files={**PYTHON, ".gitignore": "*.so\n"}).write({"src/greet/fast.so": ""})
    worktree = prepared(project)
    assert "src/greet/fast.so" not in worktree.tree()
    assert [manifest.path for manifest in changed_manifests(worktree.repo)] == ["pyproject.toml"]


@pytest.mark.parametrize("rule", [{".husky/_/.gitignore": "*"}, {".git/info/exclude": ".husky/"}])
def test_hooks_in_an_ignored_folder_run_in_the_worktree(project, rule):
    project.write({**rule, ".husky/_/pre-commit": "#!/bin/sh\necho refused >&2; exit 1\n"})
    (project.root / ".husky/_/pre-commit").chmod(0o755)
    project.git("config", "core.hooksPath", ".husky/_")
    assert prepared(project).run("commit", "--allow-empty", "-m", "Try").stderr == b"refused\n"


def test_shared_hooks_are_put_back_even_when_installs_overlap(project):
    hook = project.hook("pre-commit", "echo mine")
    before, first, second = hook.read_text(), keeping_hooks(project.repo), keeping_hooks(project.repo)
    saved = first.__enter__()
    project.hook("pre-commit", "echo theirs")
    added = project.hook("pre-push", "echo theirs")
    project.git("config", "core.hooksPath", ".husky/_")
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert (hook.read_text(), os.access(hook, os.X_OK), added.exists()) == (before, True, False)
    assert project.run("config", "core.hooksPath").stdout == b""
    assert [path.name for path in saved] == ["pre-commit", "pre-push", "core.hooksPath"]
    assert "echo theirs" in saved[0].read_text()
    project.hook("pre-commit", "echo my next one")
    with keeping_hooks(project.repo) as saved:
        pass
    assert (saved, "my next one" in hook.read_text()) == ([], True)


def test_copies_never_come_from_a_worktree(new_project, env, tmp_path):
    project = new_project("app", files={**PYTHON, **NODE}).write({"node_modules/dep/index.js": "the user's"})
    virtualenv(tmp_path / "outside", project)
    env["VIRTUAL_ENV"] = str(tmp_path / "outside")
    one = prepared(project).write({"node_modules/dep/index.js": "an agent's", ".venv/planted": ""})
    one.env = environment(project, one)
    two = prepared(one, "two").tree()
    assert (two["node_modules/dep/index.js"][0], ".venv/planted" in two) == (b"the user's", False)
    assert ".venv/pyvenv.cfg" in two


def test_ignored_files_that_choose_a_tools_version_are_copied(new_project):
    project = new_project("app", files={".gitignore": ".tool-versions\nmise*.toml\n"})
    project.write(dict.fromkeys([".tool-versions", "mise.toml", "mise.local.toml"], ""))
    assert sorted(project.at(prepared(project).root).tree()) == [".gitignore", ".tool-versions", "mise.toml"]
