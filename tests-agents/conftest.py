"""Real agent CLIs, each test with its own home, PATH and scripted model. Run these through tools/test-agents."""

import json
import os
import re
import shutil
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import Sandbox
from harness.sandbox import link_tools
from scripted_model import ScriptedModel

RUNTIMES = {"anthropic": "claude", "openai": "codex", "gemini": "gemini"}
PROJECT = {
    "AGENTS.md": "Keep changes small.\n",
    "Makefile": "test:\n\t@grep -x hello hello.txt && echo tests-$$((6 * 7))-passed\n",
}


def pytest_configure():
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "AGENT_PROGRAMS" not in os.environ:
        raise pytest.UsageError("refusing to run real agents with a network in reach: use tools/test-agents")


@dataclass
class Seen:
    runtime: str
    step: str
    text: str


class Model(ScriptedModel):
    """Answers each of bus-dev's prompts from its own script. scripted_model.py lists the moves."""

    def __init__(self):
        super().__init__(0, [{"text": "Done."}])
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.requests = {}, []
        self.on("commit", {"text": "Add a greeting\n\nSay hello."})

    def on(self, step, *moves, runtime=None):
        """Script the prompt with the heading `# bus-dev: STEP` ("" for one with none). The last move repeats."""
        self.scripts[step, runtime] = [*moves] if moves[-1].keys() & {"text", "error"} else [*moves, *self.steps]

    def last(self, step):
        """The last request for a step, as JSON text: the prompt, the tools, and all that the tools gave."""
        return [seen.text for seen in self.requests if seen.step == step][-1]

    def script(self, api, body):
        text = json.dumps(body)
        heading = re.search(r"# bus-dev: ([\w-]+)", text)
        step = heading[1] if heading else ""
        self.requests.append(Seen(RUNTIMES[api], step, text))
        return self.scripts.get((step, RUNTIMES[api])) or self.scripts.get((step, None)) or self.steps


@pytest.fixture
def model():
    with Model() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = link_tools(tmp_path_factory.mktemp("tools"))
    (folder / "node").symlink_to(shutil.which("node"))
    for name in RUNTIMES.values():
        (folder / name).symlink_to(Path(os.environ["AGENT_PROGRAMS"], name))
    return folder


@pytest.fixture
def sandbox(tmp_path, tools, model):
    box = Sandbox(tmp_path, tools)
    box.agents.install()  # no stubs
    del box.env["ALL_PROXY"]
    box.env |= {
        "SHELL": shutil.which("bash"),
        "BUS_DEV_TIMEOUT": "3m",
        "ANTHROPIC_BASE_URL": model.url,
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "CLAUDE_CODE_MAX_RETRIES": "1",
    }
    box.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"), "dummy")
    box.folder("home").write(
        {
            ".codex/config.toml": f'openai_base_url = "{model.url}/v1"\n[analytics]\nenabled = false\n',
            ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
        }
    )
    yield box
    box.close()


@pytest.fixture
def repo(sandbox):
    return sandbox.repo(files=PROJECT)


@pytest.fixture(params=RUNTIMES.values())
def runtime(request, sandbox):
    """Runs the test once with each real CLI as the selected agent."""
    sandbox.env["BUS_AGENT"] = request.param
    return request.param
