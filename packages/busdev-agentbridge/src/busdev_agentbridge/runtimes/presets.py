"""The agents that are run through the Agent Client Protocol, as data."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..needs import Needs, base_urls, named_variables
from ..request import Request
from ..session import Runtime, Session
from .acp_preset import Preset, Switches
from .acp_records import KimiRecords, OpenCodeRecords
from .common import home_folder


class Acp(Runtime):
    def __init__(self, program: str | None, install_page: str, tried_version: str | None, preset: Preset) -> None:
        self.executables = (program,) if program else ()
        self.install_page, self.tried_version, self._preset = install_page, tried_version, preset

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        from .acp import AcpSession

        return AcpSession(self._preset, request, env, scratch)

    def needs(self, env: Mapping[str, str]) -> Needs:
        preset = self._preset
        state, settings = (
            [home_folder(env, variable, default) / path for variable, default, path in places]
            for places in (preset.state, preset.settings)
        )
        hosts = [*preset.hosts, *base_urls(env, "", *settings)]
        login = [*preset.login, *named_variables(*settings)]
        return Needs(state, settings, hosts, preset.side_hosts, preset.ecosystems, login)

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        elsewhere = request.text_only and self._preset.edits_unasked
        return self._preset.reads_agents_md and not elsewhere and instructions == Path(request.cwd, "AGENTS.md")


ACP = Acp(
    None,
    "https://agentclientprotocol.com",
    None,
    # Copilot's words, and those of the adapter for Codex.
    Preset(
        reads_agents_md=False, error_pattern=r"Error: \S|\s*(exceeded retry limit|unexpected status \d|stream disc)"
    ),
)
COPILOT = Acp(
    "copilot",
    "https://github.com/github/copilot-cli",
    "1.0.102",
    Preset(
        args=("--acp",),
        state=(("COPILOT_HOME", ".copilot", ""),),
        settings=tuple(("COPILOT_HOME", ".copilot", name) for name in ("settings.json", "mcp-config.json", "hooks")),
        hosts=("*.githubcopilot.com", "api.github.com"),
        login=("COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN"),
        offline=Switches(("--excluded-tools=web_fetch,web_search",)),
        text_only=Switches(("--available-tools=none",)),
        model_flag="--model",
        usage_is_total=True,
        notice_prefixes=("Info: ",),
        error_pattern=r"Error: \S",
    ),
)
KIMI = Acp(
    "kimi",
    "https://github.com/MoonshotAI/kimi-code",
    "2.1.0",
    Preset(
        args=("acp",),
        edits_unasked=True,
        records=KimiRecords,
        state=(("KIMI_CODE_HOME", ".kimi-code", ""),),
        settings=tuple(("KIMI_CODE_HOME", ".kimi-code", name) for name in ("config.toml", "mcp.json", "bin")),
        hosts=("api.kimi.com", "auth.kimi.com", "api.moonshot.ai", "api.moonshot.cn"),
        login=("KIMI_*", "MOONSHOT_API_KEY"),
    ),
)
# Not their folder, in which it writes at each start.
_OPENCODE_SETTINGS = ("opencode.json", "opencode.jsonc", "AGENTS.md", "agents", "commands", "plugins", "skills")
OPENCODE = Acp(
    "opencode",
    "https://opencode.ai",
    "1.19.5",
    Preset(
        args=("acp",),
        online=Switches(env={"OPENCODE_PERMISSION": '{"edit": "ask"}'}),
        offline=Switches(env={"OPENCODE_PERMISSION": '{"edit": "ask", "webfetch": "deny", "websearch": "deny"}'}),
        text_only=Switches(env={"OPENCODE_PERMISSION": '{"*": "deny", "edit": "deny", "bash": "deny"}'}),
        records=OpenCodeRecords,
        ecosystems=("node",),
        state=(("XDG_DATA_HOME", ".local/share", "opencode"), ("XDG_STATE_HOME", ".local/state", "opencode")),
        settings=tuple(("XDG_CONFIG_HOME", ".config", f"opencode/{name}") for name in _OPENCODE_SETTINGS),
        hosts=("opencode.ai", "models.dev", "api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com"),
    ),
)
QWEN = Acp(
    "qwen",
    "https://github.com/QwenLM/qwen-code",
    "0.24.4",
    Preset(
        args=("--acp", "--approval-mode", "default"),
        offline=Switches(("--exclude-tools=web_fetch,web_search",)),
        text_only=Switches(("--core-tools=none",)),
        model_flag="-m",
        state=(("QWEN_HOME", ".qwen", ""),),
        settings=tuple(("QWEN_HOME", ".qwen", name) for name in ("settings.json", ".env", "QWEN.md", "extensions")),
        hosts=("dashscope.aliyuncs.com", "*.dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"),
        side_hosts=("*.rum.aliyuncs.com",),
        login=("QWEN_*", "DASHSCOPE_API_KEY", "OPENAI_API_KEY"),
    ),
)
