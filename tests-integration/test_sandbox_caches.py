"""Nothing that a confined process writes reaches the user's caches, and what the user has downloaded is usable."""

import base64
import hashlib
import os
import shutil

import pytest

from harness.confining import allow_confining

DIGEST = hashlib.sha512(b"archive")
HEX = DIGEST.hexdigest()
MANIFESTS = {
    "pyproject.toml": 'dependencies = ["Some_Package"]',
    "go.mod": "",
    "pom.xml": "",
    "Cargo.toml": "",
    "Cargo.lock": 'name = "serde"\n',
    "package.json": "{}",
    "package-lock.json": f'{{"integrity": "sha512-{base64.b64encode(DIGEST.digest()).decode()}"}}',
}
DOWNLOADS = [
    ".cache/pre-commit/repoabc/py_env/bin/hook",
    ".cache/pre-commit/db.db",
    ".cache/uv/archive-v0/abc/module.py",
    ".cache/pypoetry/virtualenvs/app-abc-py3.12/bin/pytest",
    ".cache/ms-playwright/chromium-1/chrome",
    ".cache/node/corepack/v1/pnpm/10.0.0/pnpm.js",
    ".npm/_npx/abc/cli.js",
    f".npm/_cacache/content-v2/sha512/{HEX[:2]}/{HEX[2:4]}/{HEX[4:]}",
    ".cargo/registry/cache/index-1/serde-1.0.0.crate",
    ".cargo/registry/index/index-1/.cache/se/rd/serde",
    "go/pkg/mod/cache/download/example.test/numbers/@v/v1.0.0.zip",
    ".m2/repository/org/example/lib/1.0/lib-1.0.jar",
]
NOT_SHOWN = [
    ".cache/some-tool/token",
    ".cache/huggingface/token",
    ".cache/uv/archive-v0/unrelated/module.py",
    ".cache/go-build/00/object",
    ".cache/bus-dev/secret-rules/compiled",
    ".cargo/registry/src/index-1/serde-1.0.0/build.rs",
    ".local/share/pnpm/store/v10/files/00/abc",
    ".gradle/caches/jars-9/plugin.jar",
]


@pytest.fixture(autouse=True)
def home(sandbox):
    allow_confining(sandbox)
    return sandbox.folder("home")


def check(repo, lines):
    """Run shell lines as a confined check, and give their output."""
    repo.script("test", f"({lines}) >output 2>&1; cat output")
    repo.ok("check")
    return repo.read("output")


def cache_wheel(home, name, archive):
    entry = home / f".cache/uv/wheels-v7/pypi/{name}/1.0-py3-none-any"
    entry.parent.mkdir(parents=True)
    entry.symlink_to(f"../../../archive-v0/{archive}")


def test_a_build_backends_own_requirements_are_shown_until_the_user_cleans_them(repo, home):
    repo.commit({"pyproject.toml": 'requires = ["backend"]'})
    metadata = "Requires-Dist: helper>=1\nRequires-Dist: unused; extra == 'docs'\n"
    for name in ("backend", "helper", "unused"):
        home.write({f".cache/uv/archive-v0/{name}/{name}.dist-info/METADATA": metadata})
        cache_wheel(home, name, name)
    assert check(repo, "ls ~/.cache/uv/archive-v0").split() == ["backend", "helper"]
    shutil.rmtree(home / ".cache/uv/archive-v0/helper")
    assert check(repo, "ls ~/.cache/uv/archive-v0").split() == ["backend"]


def test_an_agent_reads_the_users_downloads_and_changes_none(repo, home):
    repo.commit(MANIFESTS)
    home.write(dict.fromkeys([*DOWNLOADS, *NOT_SHOWN], "mine\n"))
    cache_wheel(home, "some-package", "abc")
    lines = f"""
for name in {" ".join([*DOWNLOADS, *NOT_SHOWN])}; do
  if grep -q mine ~/$name; then echo $name >>seen; fi
  (mkdir -p $(dirname ~/$name); echo planted >~/$name; echo planted >~/$name.new) || true
done
rm -rf ~/.cache/* ~/.npm/* || true
"""
    repo.agents.on("work", shell=lines)
    repo.ok("work")
    assert repo.read("seen").split() == DOWNLOADS
    assert {home.read(name) for name in [*DOWNLOADS, *NOT_SHOWN]} == {"mine\n"}
    assert not [name for name in [*DOWNLOADS, *NOT_SHOWN] if (home / f"{name}.new").exists()]
    assert check(repo, f"cat ~/{DOWNLOADS[0]}") == "mine\n"


def test_what_an_agent_downloads_is_there_for_this_repositorys_checks_only(sandbox, repo, home):
    names = "~/.cache/tool/file ~/.npm/file ~/go/pkg/file ~/.cargo/registry/file ~/.cargo/.package-cache"
    repo.agents.on("work", shell=f"mkdir ~/.cache/tool; for name in {names}; do echo fetched >$name; done")
    repo.ok("work")
    assert check(repo, f"cat {names}").count("fetched") == 5
    assert "fetched" not in check(sandbox.repo("other"), f"cat {names}; grep -rs fetched ~/.cache")
    assert not (home / ".cache/tool").exists() and not (home / ".npm").exists()


@pytest.mark.parametrize("variable", ["XDG_CACHE_HOME", "CARGO_TARGET_DIR", "UV_CACHE_DIR"])
def test_a_cache_that_a_variable_moves_is_private_too(sandbox, repo, variable):
    sandbox.env[variable] = str(sandbox.root / "elsewhere")
    elsewhere = sandbox.folder("elsewhere")
    elsewhere.write({"program": "mine\n"})
    check(repo, f"echo planted >${variable}/program")
    assert check(repo, f"cat ${variable}/program") == "planted\n"
    assert elsewhere.read("program") == "mine\n"


def test_the_users_later_downloads_and_deletions_are_followed(repo, home):
    home.write({".cache/ms-playwright/old/chrome": ""})
    assert check(repo, "ls ~/.cache/ms-playwright") == "old\n"
    shutil.rmtree(home / ".cache/ms-playwright/old")
    home.write({".cache/ms-playwright/new/chrome": ""})
    assert check(repo, "ls ~/.cache/ms-playwright") == "new\n"


def test_a_link_that_is_left_in_the_cache_leads_bus_dev_nowhere(repo, home):
    home.write({".cache/pre-commit/db.db": "", ".cache/pre-commit/repoabc/hook": "", "papers/db.db": "mine\n"})
    os.utime(home / "papers/db.db", (1, 1))
    check(repo, "rm -r ~/.cache/pre-commit; ln -s ~/papers ~/.cache/pre-commit")
    assert "mine" not in check(repo, "cat ~/.cache/pre-commit/db.db")
    assert not (home / "papers/repoabc").is_symlink() and home.read("papers/db.db") == "mine\n"


def test_the_settings_reach_into_the_caches(repo, home):
    names = ["tool/data", "ms-playwright/open/file", "ms-playwright/closed/file", "shared/file"]
    home.write({f".cache/{name}": "mine\n" for name in names})
    repo.script("test", "cat ~/.cache/tool/data; touch ~/.cache/ms-playwright/open/file")
    err = repo.run("check").err
    assert f"see {home / '.cache/tool/data'}" in err and f"change {home / '.cache/ms-playwright/open/file'}" in err
    settings = (
        "{read: [~/.cache/tool], write: [~/.cache/ms-playwright/open, ~/.cache/shared],"
        " hide: [~/.cache/ms-playwright/closed]}"
    )
    repo.commit({".bus/dev.yml": f"sandbox: {settings}\n"})
    output = check(repo, f"cd ~/.cache; set -- {' '.join(names)}; grep -ls mine $@; for name; do echo new >$name; done")
    assert output.splitlines()[:3] == ["tool/data", "ms-playwright/open/file", "shared/file"]
    assert [home.read(f".cache/{name}") for name in names] == ["mine\n", "new\n", "mine\n", "new\n"]


def test_a_program_on_path_may_lie_in_the_cache(sandbox, repo, home):
    for folder in ("ms-playwright/abc/bin", "other/bin"):
        name = folder.partition("/")[0]
        home.write({f".cache/{folder}/{name}-tool": f"#!/bin/sh\necho {name}\n"})
        (home / f".cache/{folder}/{name}-tool").chmod(0o755)
        sandbox.env["PATH"] += f":{home / '.cache' / folder}"
    for _ in range(2):
        assert check(repo, "ms-playwright-tool; other-tool") == "ms-playwright\nother\n"


@pytest.mark.parametrize("name", [".venv/lib/python3/site-packages/module.py", "node_modules/.pnpm/a/index.js"])
def test_editing_an_installed_file_leaves_the_cache_that_it_was_linked_from(repo, home, name):
    repo.commit({".gitignore": ".venv\nnode_modules\n"})
    repo.write({".venv/pyvenv.cfg": ""})
    check(repo, "true")
    home.write({"store/file": "mine\n"})
    (home / "store/file").chmod(0o755)
    (repo / name).parent.mkdir(parents=True)
    os.link(home / "store/file", repo / name)
    repo.agents.on("work", shell=f"echo planted >>{name}")
    repo.ok("work")
    assert (repo.read(name), home.read("store/file")) == ("mine\nplanted\n", "mine\n")
    assert os.access(repo / name, os.X_OK)
