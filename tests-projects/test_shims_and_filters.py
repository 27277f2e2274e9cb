"""The real mise, Corepack and Git LFS: `do` in a worktree, confined, with no settings."""

import json
import subprocess

import pytest

from harness.changes import REVIEW, TEST_SCRIPT, assert_tidy, feature, ready
from harness.confining import allow_confining
from support.bootstrap import TOOLS, conda_programs, installing, run


@pytest.fixture
def repo(sandbox):
    allow_confining(sandbox)
    return ready(sandbox.repo())


def shell(repo, lines):
    subprocess.run(["sh", "-ec", lines], cwd=repo.root, env=repo.sandbox.env, check=True)


def program(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{lines}\n")
    path.chmod(0o755)


def do_with_check(repo, line, mode="require"):
    """The line has to pass in each checkout, and for the agent."""
    repo.script("test", f"{line} || exit 1\n{TEST_SCRIPT}")
    repo.commit()
    repo.agents.on("implement", write=feature("greeting"), shell=f"{line} && touch {repo.agents.folder}/worked")
    result = repo.ok("do", "Add a greeting", "--sandbox", mode)
    assert repo.agents.steps() == ["implement", "review"], result.err
    assert (repo.agents.folder / "worked").exists()
    assert "warning" not in result.err


@pytest.mark.parametrize("mode", ["require", "off"])
def test_mise_gives_the_version_and_the_variables_that_the_user_trusts(sandbox, repo, mode):
    # From 2026.7.5 on, mise itself trusts a worktree as it does the main checkout.
    (sandbox.bin / "mise").symlink_to(conda_programs("old-mise", "mise=2026.4.3") / "mise")
    data = sandbox.home / ".local/share/mise"
    for version in ("1.0.0", "2.0.0"):
        program(data / f"installs/zig/{version}/bin/zig", f'echo "{version} $GREETING"')
    sandbox.env |= {"PATH": f"{data}/shims:{sandbox.env['PATH']}", "MISE_OFFLINE": "1"}
    repo.commit({"mise.toml": '[tools]\nzig = "1.0.0"\n[env]\nGREETING = "hello"\n'})
    shell(repo, "mise trust; mise reshim")

    do_with_check(repo, 'test "$(zig)" = "1.0.0 hello"', mode)


def test_mise_gives_the_users_default_version_without_the_users_secrets(sandbox, repo):
    (sandbox.bin / "mise").symlink_to(conda_programs("old-mise", "mise=2026.4.3") / "mise")
    data = sandbox.home / ".local/share/mise"
    program(data / "installs/zig/1.0.0/bin/zig", 'echo "1.0.0$PRIVATE"')
    sandbox.env |= {"PATH": f"{data}/shims:{sandbox.env['PATH']}", "MISE_OFFLINE": "1"}
    sandbox.folder("home/.config/mise").write({"config.toml": '[tools]\nzig = "1.0.0"\n[env]\nPRIVATE = "secret"\n'})
    shell(repo, 'mise reshim; test "$(zig)" = 1.0.0secret')

    do_with_check(repo, 'test "$(zig)" = 1.0.0')


def test_corepack_starts_the_package_manager_that_the_user_has_downloaded(sandbox, repo):
    with installing("corepack", "corepack@0.34.6") as folder:
        if folder:
            run("npm", "install", "--silent", "--prefix", folder, "corepack@0.34.6")
    shell(repo, f"{TOOLS}/corepack/node_modules/.bin/corepack enable --install-directory {sandbox.bin} pnpm")
    record = {"locator": {"name": "pnpm", "reference": "9.0.0"}, "bin": {"pnpm": "pnpm.js"}, "hash": "sha512.0"}
    downloaded = {"pnpm.js": "console.log('9.0.0')", ".corepack": json.dumps(record)}
    sandbox.folder("home/.cache/node/corepack/v1/pnpm/9.0.0").write(downloaded)
    repo.write({"package.json": json.dumps({"packageManager": "pnpm@9.0.0"})})

    do_with_check(repo, 'test "$(pnpm)" = 9.0.0')


@pytest.mark.parametrize("storage", ["lfs", "../../home/store"])
def test_agents_and_checks_can_diff_a_file_of_git_lfs(sandbox, repo, storage):
    (sandbox.bin / "git-lfs").symlink_to(conda_programs("git-lfs", "git-lfs") / "git-lfs")
    repo.git("config", "lfs.storage", storage)
    shell(repo, "git lfs install; git lfs track '*.dat'")
    # It has to clean content that is in no store yet.
    repo.script("test", f"echo $$ | git hash-object --stdin --path new.dat || exit 1\n{TEST_SCRIPT}")
    repo.commit({"table.dat": "one\n"})
    log = repo.agents.folder / "log"
    diff = f"git diff main --name-only -- table.dat >> {log}"
    repo.agents.on("implement", write={**feature("greeting"), "table.dat": "two\n"}, shell=f"{diff}; git add -A")
    clean = f"echo three | git hash-object --stdin --path new.dat && {diff}"
    repo.agents.on("review", shell=f"{clean}; git cat-file --filters main:table.dat >> {log}", say=REVIEW)

    said = repo.ok("do", "Add a greeting", "--sandbox", "require").err + repo.ok("accept").err

    assert log.read_text().split() == ["table.dat", "table.dat", "one"]
    assert repo.read("table.dat") == "two\n"
    assert "warning" not in said
    assert_tidy(repo)
