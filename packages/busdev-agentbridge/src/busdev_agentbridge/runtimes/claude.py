"""Claude Code."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ..events import Event, Notice, Said, Usage
from ..needs import Checkout, Needs
from ..request import Request
from ..session import Command, Runtime, Session
from ..values import Json, money, text, tool_call, total
from .common import as_text, brings_in, repeated

_MEMORY_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MODEL_INPUT = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
_COMMAND_MINUTES = {"BASH_DEFAULT_TIMEOUT_MS": 15, "BASH_MAX_TIMEOUT_MS": 60}


class Claude(Runtime):
    executables: tuple[str, ...] = ("claude",)
    install_page = "https://github.com/anthropics/claude-code"
    tried_version: str | None = "2.1.358"
    session_variable: str | None = "CLAUDE_CODE_SESSION_ID"
    shell_marks: tuple[str, ...] = (
        "CLAUDECODE",
        "AI_AGENT",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
        "CLAUDE_EFFORT",
        "CLAUDE_PID",
    )

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        return _Session(request, env, scratch)

    def needs_for(self, checkout: Checkout | None, env: Mapping[str, str]) -> Needs:
        from ..setups.claude import needs

        return needs(env, checkout)

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        if request.text_only:
            return False
        if memories := _memories(Path(request.cwd), env):
            return any(brings_in(memory, instructions) for memory in memories)
        return instructions == Path(request.cwd, "AGENTS.md")


def _memories(cwd: Path, env: Mapping[str, str]) -> list[Path]:
    """Any CLAUDE.md from here up, but for the user's own, takes the place of AGENTS.md."""
    users_own = Path(env.get("HOME", ""), ".claude/CLAUDE.md")
    candidates = (folder / name for folder in (cwd, *cwd.parents) for name in _MEMORY_FILES)
    return [path for path in candidates if path != users_own and path.is_file()]


class MessageSession(Session):
    """Reads the messages and the result that Claude and Cursor both write."""

    def __init__(self, request: Request, env: Mapping[str, str], scratch: Path) -> None:
        super().__init__(request, env, scratch)
        self._counted: deque[str] = deque(maxlen=64)
        self._in_results = Usage()

    def read_message(self, message: Json) -> Iterator[Event]:
        # A background task can start another turn after a result, and a retry that got through is no failure.
        self.finished, self.status = False, None
        # Each block of a message repeats the message's usage.
        if (usage := message.get("usage")) and message.get("id") not in self._counted:
            self._counted.append(text(message.get("id")))
            self.usage += _usage([usage])
        for block in message["content"]:
            if block["type"] == "text":
                self.answer = text(block["text"])
                yield Said(self.answer)
            elif block["type"] == "tool_use":
                yield tool_call(block["name"], block.get("input") or {})

    def read_result(self, result: Json) -> None:
        subtype = text(result.get("subtype"))
        # An answer that misses its schema is the caller's to ask for again.
        failed = (result.get("is_error") or subtype.startswith("error")) and "structured_output" not in subtype
        error = text(result.get("result")) or "; ".join(map(text, result.get("errors") or ())) or subtype
        self.finish(error if failed else None)
        self.status = total(result, "api_error_status")
        self.over_budget |= subtype == "error_max_budget_usd"
        if result.get("structured_output") is not None:
            self.answer = text(json.dumps(result["structured_output"], ensure_ascii=False))
        elif not failed:
            self.answer = text(result.get("result")) or self.answer
        for denial in result.get("permission_denials") or ():
            self.deny(text(denial["tool_name"]))
            self.refuse(text((denial.get("tool_input") or {}).get("file_path")))
        stated = self._stated_usage(result)
        self.usage = stated if stated.tokens else replace(self.usage, cost_usd=stated.cost_usd)

    def _stated_usage(self, result: Json) -> Usage:
        # Unlike `usage`, these cover subagents. `modelUsage` and the cost also cover a session's earlier runs.
        if self.request.session and (recent := result.get("model_usage_since_last_result")):
            cost = sum(money(count.get("costUSD")) or 0 for count in recent.values())
            self._in_results += replace(_usage(recent.values()), cost_usd=cost)
            return self._in_results
        whole = _usage((result.get("modelUsage") or {}).values())
        if self.request.session or not whole.tokens:
            whole = _usage([result.get("usage") or {}])
        return whole + Usage(cost_usd=money(result.get("total_cost_usd"))).since(self.request.counted)


class _Session(MessageSession):
    def start(self) -> Command:
        request = self.request
        settings: Json = {"attribution": {"commit": "", "pr": ""}}
        args = ["-p", "--output-format", "stream-json", "--verbose"]
        if request.text_only:
            args += ["--tools", "", "--safe-mode", "--no-session-persistence"]
        else:
            args += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
            args += ["WebFetch", "WebSearch"] if request.network else ["--disallowedTools", "WebFetch", "WebSearch"]
            args += repeated("--add-dir", request.writable_dirs)
            if agents_md := self._agents_md():
                # Older versions do not load it, and newer ones need not do so again, unless to follow its imports.
                args += ["--append-system-prompt-file", str(agents_md)]
                if not re.search(rb"(?<!\S)@\S+\.\w", agents_md.read_bytes()):
                    settings["claudeMdExcludes"] = [str(agents_md)]
        args += ["--settings", json.dumps(settings, separators=(",", ":"))]
        if request.model != "auto":
            args += ["--model", request.model]
        if request.effort:
            args += ["--effort", "low" if request.effort == "minimal" else request.effort]
        if request.session:
            args += ["--resume", request.session]
        if request.schema:
            args += ["--json-schema", json.dumps(request.schema)]
        if request.max_usd is not None and not request.prices:
            args += ["--max-budget-usd", f"{max(request.max_usd, 0.0001):.4f}"]
        return Command(args, request.prompt if request.command else as_text(request.prompt), self._switches())

    def _agents_md(self) -> Path | None:
        path = self.cwd / "AGENTS.md"
        wanted = self.request.instructions and Path(self.request.instructions) == path and path.is_file()
        return path if wanted and not _memories(self.cwd, self.env) else None

    def _switches(self) -> dict[str, str]:
        # Claude would move a slow command to the background and print a result before the work is done.
        # In the foreground it ends a command after two minutes, which is too soon for a test suite.
        switches = {name: self.env.get(name, str(minutes * 60_000)) for name, minutes in _COMMAND_MINUTES.items()}
        switches["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
        # The connectors of a claude.ai account reach its mail and its drives.
        switches["ENABLE_CLAUDEAI_MCP_SERVERS"] = "false"
        # This switch stops `@path` from inlining a file, but Claude's other attachments go with it.
        return switches | ({"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if "@" in self.request.prompt else {})

    def read(self, message: Json) -> Iterator[Event]:
        match message["type"], message.get("subtype"):
            case "system", "init":
                self.id = text(message.get("session_id")) or None
                self.model = text(message.get("model")) or None
            case "system", "api_retry":
                self.status = total(message, "error_status")
                reason = f"{self.status or 'no answer'}, {text(message.get('error'))}"
                yield Notice(f"retrying ({message['attempt']:d}/{message['max_retries']:d}): {reason}")
            case "system", "permission_denied":
                self.deny(text(message["tool_name"]))
                yield Notice(f"{text(message['tool_name'])} was denied")
            case "rate_limit_event", _:
                limit = message["rate_limit_info"]
                at = limit.get("resetsAt") if limit.get("status") == "rejected" else None
                self.resets_at = datetime.fromtimestamp(at, UTC) if at else None
            case "assistant", _ if not message.get("is_api_error_message"):
                yield from self.read_message(message["message"])
            case "result", _:
                self.read_result(message)


def _usage(counts: Iterable[Json]) -> Usage:
    keys = (_INPUT + _MODEL_INPUT, ("output_tokens", "outputTokens"), (_INPUT[-1], _MODEL_INPUT[-1]))
    each = [[total(count, *names) or 0 for names in keys] for count in counts]
    return sum((Usage(read, written, None, cached) for read, written, cached in each), Usage())


CLAUDE = Claude()
