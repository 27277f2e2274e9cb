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
from harness.confining import allow_confining
from harness.sandbox import link_tools
from scripted_model import ScriptedModel

RUNTIMES = {"anthropic": "claude", "openai": "codex", "gemini": "gemini"}
# These share one API, so the model cannot tell them apart.
ACP_RUNTIMES = ("opencode", "copilot", "qwen", "kimi")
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

    def step(self, api, body):
        """The script is that of the conversation's last prompt, and each tool result since then advances it."""
        text, step, done = json.dumps(body), "", 0
        if api == "chat" and "You are a title generator" in text:
            return {"text": "A title"}
        for part in parts(api, body):
            if part is None:
                done += 1
            elif heading := re.search(r"# bus-dev: ([\w-]+)", part):
                step, done = heading[1], 0
        runtime = RUNTIMES.get(api, "acp")
        self.requests.append(Seen(runtime, step, text))
        moves = self.scripts.get((step, runtime)) or self.scripts.get((step, None)) or self.steps
        return moves[min(done, len(moves) - 1)]


def parts(api, body):
    """What the model was sent, in order: the text of each message from the user, and None for a tool's result."""
    for message in body.get("messages") or body.get("input") or body["contents"]:
        if message.get("role") == "tool" or str(message.get("type")).endswith("_call_output"):
            yield None
        elif message.get("role") == "user":
            content = message["parts" if api == "gemini" else "content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                yield (
                    None if block.get("type") == "tool_result" or "functionResponse" in block else block.get("text", "")
                )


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
    for name in (*RUNTIMES.values(), *ACP_RUNTIMES):
        (folder / name).symlink_to(Path(os.environ["AGENT_PROGRAMS"], name))
    return folder


@pytest.fixture
def sandbox(tmp_path, tools, model):
    box = Sandbox(tmp_path, tools)
    box.agents.install()  # no stubs
    # As for a user who has bubblewrap, every command is confined unless a test says otherwise.
    allow_confining(box, stubs=False)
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
            ".codex/config.toml": f'openai_base_url = "{model.url}/v1"\n',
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


@pytest.fixture(params=ACP_RUNTIMES)
def acp_runtime(request, sandbox, model, tmp_path_factory):
    """Runs the test once with each real CLI that is driven through the Agent Client Protocol."""
    url = f"{model.url}/v1"
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": "dummy"}, "models": {"m": {}}}
    settings = {
        ".config/opencode/opencode.json": {
            "model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
        },
        # No retries, and no requests on the side.
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}},
            "model": {"generationConfig": {"maxRetries": 0}},
            "memory": {"enableManagedAutoMemory": False},
            "ui": {"enableFollowupSuggestions": False},
        },
    }
    sandbox.folder("home").write({name: json.dumps(value) for name, value in settings.items()})
    sandbox.env |= dict.fromkeys(("OPENAI_BASE_URL", "COPILOT_PROVIDER_BASE_URL", "KIMI_MODEL_BASE_URL"), url)
    sandbox.env |= dict.fromkeys(("OPENAI_API_KEY", "COPILOT_PROVIDER_API_KEY", "KIMI_MODEL_API_KEY"), "dummy")
    sandbox.env |= dict.fromkeys(("OPENAI_MODEL", "COPILOT_MODEL", "KIMI_MODEL_NAME"), "m")
    sandbox.env |= {
        "BUS_AGENT": request.param,
        "COPILOT_OFFLINE": "true",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
        "KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "1",
        # Copilot unpacks itself here.
        "XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp() / "cache"),
    }
    return request.param
