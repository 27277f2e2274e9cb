"""Each project is set up once, in .tools/projects, and put back as it was for every test."""

import fcntl
import hashlib
import inspect
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Project, Sandbox
from harness.flows import PASS
from harness.sandbox import GITCONFIG, link_tools
from projects import RECIPES
from support.bootstrap import TOOLS, installing

# With the harness's own, all that is on PATH: no real agent can be found.
PROGRAMS = (
    "uv poetry node npm npx pnpm yarn go gofmt cargo cargo-clippy cargo-nextest clippy-driver rustc rustdoc rustup "
    "cc gcc as ld tar gzip readlink realpath"
)
# How this machine reaches the package indexes.
PASSED_ON = ("PIP_", "UV_", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = link_tools(tmp_path_factory.mktemp("tools"))
    (folder / "python3").unlink()
    for name in PROGRAMS.split():
        if found := shutil.which(name, path=os.environ["PROJECT_TOOLS"]):
            (folder / name).symlink_to(found)
    return folder


@pytest.fixture(scope="session")
def python():
    """A folder for PATH that outlasts the session, as the virtual environments that link to it do."""
    with installing("project-python", os.environ["PROJECT_PYTHON"]) as fresh:
        for name in ("python", "python3") if fresh else ():
            (fresh / name).symlink_to(os.environ["PROJECT_PYTHON"])
    return TOOLS / "project-python"


@pytest.fixture(scope="session")
def indexes():
    registry = subprocess.run(["npm", "config", "get", "registry"], capture_output=True, text=True, check=True).stdout
    own = {name: value for name, value in os.environ.items() if name.upper().startswith(PASSED_ON)}
    own |= {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
    rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return {
        **own,
        "npm_config_registry": registry.strip(),
        "npm_config_update_notifier": "false",
        "RUSTUP_HOME": rustup,
    }


@pytest.fixture
def sandbox(tmp_path, tools, python):
    box = Sandbox(tmp_path, tools)
    box.env["PATH"] += f":{python}"
    yield box
    box.close()


@pytest.fixture(params=[pytest.param(each, id=each.name, marks=pytest.mark.xdist_group(each.name)) for each in RECIPES])
def recipe(request):
    return request.param


@pytest.fixture
def project(recipe, sandbox, indexes):
    """The project as a contributor has it: set up and committed, and never adopted. The reviewer passes everything."""
    name = f"projects/{recipe.name}"
    folder = TOOLS / name
    del sandbox.env["ALL_PROXY"]
    sandbox.env |= {**indexes, "HOME": str(folder / "home")}
    sandbox.env |= {variable: value.format(folder=folder) for variable, value in recipe.env.items()}
    sandbox.agents.on("review", say=PASS)
    project = Project(sandbox, folder / "app")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{recipe.name}.in-use").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        inputs = repr(
            [
                recipe.fetch,
                recipe.files,
                recipe.set_up,
                recipe.env,
                inspect.getsource(_set_up),
                os.environ["PROJECT_PYTHON"],
            ]
        )
        with installing(name, recipe.name, hashlib.sha256(inputs.encode()).hexdigest()[:8]) as fresh:
            if fresh:
                _set_up(recipe, project)
        _put_back(project)
        yield project


def _set_up(recipe, project):
    folder = project.at("..")
    # pytest would otherwise look further up, and find the settings of bus-dev's own tests.
    folder.write({"home/.gitconfig": GITCONFIG, "pytest.ini": ""})
    project.root.mkdir()
    _shell(project, recipe.fetch)
    project.write(recipe.files)
    project.git("init", "-q")
    project.write({".git/info/exclude": ".venv/\n"})
    project.commit(message="chore: start the project")
    _shell(project, recipe.set_up)
    project.git("add", "-A")
    project.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "chore: lock the dependencies")
    shutil.copytree(project / ".git", folder / "git-as-set-up", symlinks=True)


def _put_back(project):
    """Nothing that bus-dev does changes the ignored files, so they stay."""
    for path in [*project.root.parent.glob("app.*"), project / ".git", project / ".bus"]:
        shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(project.root.parent / "git-as-set-up", project / ".git", symlinks=True)
    project.git("reset", "-q", "--hard")
    project.git("clean", "-qfd")


def _shell(project, lines):
    subprocess.run(["sh", "-ec", lines], cwd=project.root, env=project.sandbox.env, check=True)
