"""A confined check has no network, and still finds what the user's real tools have downloaded."""

import hashlib
import io
import json
import subprocess
import tarfile
import zipfile

import pytest

from harness.confining import allow_confining, web_server

PYPROJECT = """
[project]
name = "app"
version = "1"
description = ""
# The second has no wheel, so uv builds one.
dependencies = ["roman==5.0", "docopt==0.6.2"]
[build-system]
requires = ["flit_core==3.12.0"]
build-backend = "flit_core.buildapi"
"""
CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
HOOKS = """
repos:
  - repo: local
    hooks:
      - id: roman
        name: roman
        language: python
        entry: python -c "import roman"
        additional_dependencies: [roman==5.0]
"""
# The project's files, what the user has run, and the check.
CASES = {
    "uv": (
        {"pyproject.toml": PYPROJECT, "app.py": ""},
        "uv sync -q; rm -r .venv",
        "uv run python -c 'import app, docopt, roman'",
    ),
    "pre-commit": (
        {".pre-commit-config.yaml": HOOKS},
        "uv tool run -q pre-commit@4.3.0 run --all-files",
        "uv tool run pre-commit@4.3.0 run --all-files",
    ),
    "npm": (
        {"package.json": json.dumps({"dependencies": {"is-number": "7.0.0"}})},
        "npm install --silent; rm -r node_modules",
        "npm ci --no-audit && node -e 'require(\"is-number\")'",
    ),
    "cargo": (
        {
            "Cargo.toml": CRATE.format("app") + '[dependencies]\nnumbers = "1"\n',
            "src/lib.rs": "pub use numbers::ANSWER;",
        },
        "cargo fetch -q",
        "cargo check",
    ),
    "go": (
        {
            "go.mod": "module example.test/app\n\ngo 1.21\n",
            "app.go": 'package app\n\nimport _ "example.test/numbers"\n',
        },
        "go mod tidy",
        "go build ./...",
    ),
}


def serve_crate(sandbox, registry):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, text in {"Cargo.toml": CRATE.format("numbers"), "src/lib.rs": "pub const ANSWER: u8 = 42;"}.items():
            member = tarfile.TarInfo(f"numbers-1.0.0/{path}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    digest = hashlib.sha256(archive.getvalue()).hexdigest()
    entry = {"name": "numbers", "vers": "1.0.0", "deps": [], "features": {}, "cksum": digest}
    registry.files |= {
        "/config.json": json.dumps({"dl": f"{registry.url}crates"}).encode(),
        "/nu/mb/numbers": json.dumps(entry).encode(),
        "/crates/numbers/1.0.0/download": archive.getvalue(),
    }
    settings = f'[source.crates-io]\nreplace-with = "here"\n[source.here]\nregistry = "sparse+{registry.url}"\n'
    sandbox.folder("home").write({".cargo/config.toml": settings})


def serve_module(sandbox, registry):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as module:
        module.writestr("example.test/numbers@v1.0.0/numbers.go", "package numbers\n")
    files = {
        "list": b"v1.0.0\n",
        "v1.0.0.info": b'{"Version": "v1.0.0"}',
        "v1.0.0.mod": b"module example.test/numbers\n",
        "v1.0.0.zip": archive.getvalue(),
    }
    registry.files |= {f"/example.test/numbers/@v/{name}": content for name, content in files.items()}
    sandbox.env |= {"GOPROXY": registry.url, "GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "local"}


def contents(home):
    paths = (path for path in home.rglob("*") if path.is_file() and not path.is_relative_to(home / ".cache/bus-dev"))
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.mark.parametrize("tool", CASES)
def test_a_check_uses_the_users_downloads_and_leaves_them_as_they_are(sandbox, indexes, tool):
    files, prepare, check = CASES[tool]
    allow_confining(sandbox)
    del sandbox.env["ALL_PROXY"]
    sandbox.env |= indexes
    project = sandbox.repo(files=files)
    with web_server() as registry:
        serve_crate(sandbox, registry)
        serve_module(sandbox, registry)
        subprocess.run(["sh", "-ec", prepare], cwd=project.root, env=sandbox.env, check=True)
    project.script("test", check)
    before = contents(sandbox.home)

    assert "the sandbox did not let" not in project.ok("check").err
    assert contents(sandbox.home) == before
    assert project.ok("runs", "show", "1", "--json").json["confined"] is True
