import shutil
import signal

import pytest

from busdev_agentbridge import agent
from harness import Sandbox
from harness.sandbox import link_tools

# These test what bus-dev does around an agent, and not how it starts one, so their agent plays in this process.
ABOUT_FLOWS = (
    "test_flow",
    "test_do.",
    "test_answers",
    "test_queue",
    "test_moved",
    "test_random",
    "test_cheats",
    "test_gate",
    "test_baseline",
)


@pytest.fixture(scope="session", autouse=True)
def children_hear_signals():
    """Under nohup or `&` a signal is ignored, and children inherit that. A handler they do not inherit."""
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return link_tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture
def sandbox(tmp_path, tools, request, monkeypatch):
    box = Sandbox(tmp_path, tools)
    if request.path.name.startswith(ABOUT_FLOWS):
        monkeypatch.setattr(agent, "supervise", box.agents.in_process(agent.supervise))
    yield box
    box.close()


@pytest.fixture
def agents(sandbox):
    return sandbox.agents


@pytest.fixture
def repo(sandbox):
    """A repository with one commit, and a stub `claude` on PATH."""
    return sandbox.repo()


@pytest.fixture
def git_calls(sandbox):
    """Gives the git commands that were started since it was last asked."""
    log, git = sandbox.root / "git.log", shutil.which("git", path=sandbox.env["PATH"])
    (sandbox.bin / "git").write_text(f'#!/bin/sh\necho "$1 $2" >> "{log}"\nexec "{git}" "$@"\n')
    (sandbox.bin / "git").chmod(0o755)
    log.touch()

    def calls():
        lines = log.read_text().splitlines()
        log.write_text("")
        return lines

    return calls
