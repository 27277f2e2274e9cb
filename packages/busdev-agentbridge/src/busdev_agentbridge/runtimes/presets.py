"""The agents that are run through the Agent Client Protocol, as data."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from ..needs import Checkout, Needs
from ..request import Request
from ..session import Runtime, Session
from .acp_preset import Preset, Switches
from .acp_records import KimiRecords, OpenCodeRecords


class Acp(Runtime):
    def __init__(self, program: str | None, install_page: str, tried_version: str | None, preset: Preset) -> None:
        self.executables = (program,) if program else ()
        self.install_page, self.tried_version, self._preset = install_page, tried_version, preset
        self.reports_cost = preset.reports_cost

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        from .acp import AcpSession

        return AcpSession(self._preset, request, env, scratch)

    def needs_for(self, checkout: Checkout | None, env: Mapping[str, str]) -> Needs:
        if self._preset.needs is None:
            return self.needs(env)
        module, _, function = self._preset.needs.partition(":")
        needs: Needs = getattr(import_module(f"..setups.{module}", __package__), function)(env, checkout)
        return needs

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        elsewhere = request.text_only and self._preset.edits_unasked
        return self._preset.reads_agents_md and not elsewhere and instructions == Path(request.cwd, "AGENTS.md")


ACP = Acp(
    None,
    "https://agentclientprotocol.com",
    None,
    # Copilot's words, and those of the adapter for Codex.
    Preset(
        reports_cost="live",
        reads_agents_md=False,
        error_pattern=r"Error: \S|\s*(exceeded retry limit|unexpected status \d|stream disc)",
    ),
)
COPILOT = Acp(
    "copilot",
    "https://github.com/github/copilot-cli",
    "1.0.102",
    Preset(
        args=("--acp",),
        needs="others:copilot_needs",
        offline=Switches(("--excluded-tools=web_fetch,web_search",)),
        text_only=Switches(("--available-tools=none",)),
        model_flag="--model",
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
        needs="others:kimi_needs",
    ),
)
OPENCODE = Acp(
    "opencode",
    "https://opencode.ai",
    "1.19.5",
    Preset(
        reports_cost="live",
        args=("acp",),
        online=Switches(env={"OPENCODE_PERMISSION": '{"edit": "ask"}'}),
        offline=Switches(env={"OPENCODE_PERMISSION": '{"edit": "ask", "webfetch": "deny", "websearch": "deny"}'}),
        text_only=Switches(env={"OPENCODE_PERMISSION": '{"*": "deny", "edit": "deny", "bash": "deny"}'}),
        records=OpenCodeRecords,
        needs="opencode:needs",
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
        needs="gemini:qwen_needs",
    ),
)
