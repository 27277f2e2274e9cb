"""Codex CLI, with OpenAI's models or a local one."""

from __future__ import annotations

import contextlib
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import AgentError
from ..events import Event, Notice, Said, Usage
from ..request import Request
from ..transcript import Json, Transcript, text, tool_call, total
from .base import Command, repeated

_MAX_PROMPT_CHARS = 1 << 20
# Build tools write here, and Codex's sandbox makes the home folder read-only.
_HOME_CACHES = ("Library/Caches", ".npm", ".cargo/registry", ".cargo/git", "go/pkg")


class Codex:
    executables: tuple[str, ...] = ("codex",)
    install_page = "https://developers.openai.com/codex/cli"
    shell_marks: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_CI", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID")
    exit_statuses: Mapping[int, int] = {}

    def __init__(self, *, local: bool) -> None:
        self.local = local

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        return instructions == Path(request.cwd, "AGENTS.md") and not Path(request.cwd, "AGENTS.override.md").exists()

    def command(self, request: Request, env: Mapping[str, str], scratch: Path) -> Command:
        if len(request.prompt) > _MAX_PROMPT_CHARS:
            message = f"the prompt has {len(request.prompt):,} characters, and codex takes {_MAX_PROMPT_CHARS:,}"
            raise AgentError(message, "shorten the prompt, or choose another runtime", usage=True)
        # By default Codex cuts AGENTS.md off at 32 KB.
        config = ["approval_policy=never", f"project_doc_max_bytes={16 << 20}"]
        args = ["exec", "--json"]
        if request.text_only:
            args += ["-s", "read-only", "--disable", "shell_tool", "--ephemeral"]
        else:
            args += ["-s", "workspace-write"]
            args += repeated("--add-dir", [*request.writable_dirs, *request.git_dirs, *_caches(env)])
            # A login shell would reset PATH.
            config += ["allow_login_shell=false", f"sandbox_workspace_write.network_access={request.network}".lower()]
        if request.text_only or not request.network:
            config.append("web_search=disabled")
        if request.effort:
            config.append(f"model_reasoning_effort={request.effort}")
        if request.verbosity:
            config.append(f"model_verbosity={request.verbosity}")
        if request.model != "auto":
            args += ["-m", request.model]
        if not request.in_repository:
            args.append("--skip-git-repo-check")
        if self.local:
            args += ["--oss"] if _has_local_provider(env) else ["--oss", "--local-provider", "ollama"]
        return Command([*args, *repeated("-c", config), "-"], request.prompt)

    def read(self, event: Json, transcript: Transcript) -> Iterator[Event]:
        match event["type"]:
            case "item.started" | "item.completed":
                transcript.error = ""  # the work goes on, so an earlier error was only a warning
                yield from _read_item(event["item"], event["type"] == "item.started", transcript)
            case "error":
                transcript.error = text(event["message"])
                yield Notice(transcript.error)
            case "turn.completed":
                transcript.finished, transcript.error = True, ""
                usage = event.get("usage") or {}
                transcript.usage = Usage(total(usage, "input_tokens"), total(usage, "output_tokens"))
            case "turn.failed":
                transcript.finished = transcript.failed = True
                transcript.error = text(event["error"]["message"])


def _read_item(item: Json, started: bool, transcript: Transcript) -> Iterator[Event]:
    match item["type"], started:
        case "agent_message", False:
            transcript.answer = text(item["text"])
            yield Said(transcript.answer)
        case "error", False:
            yield Notice(text(item["message"]))
        case "command_execution", True:
            yield tool_call("shell", {"command": _unwrapped(text(item["command"]))})
        case "command_execution", False if item.get("status") == "declined":
            transcript.deny("shell")
        case "file_change", False:
            if item.get("status") == "failed":
                transcript.deny("apply_patch")
            yield tool_call("apply_patch", {"path": ", ".join(change["path"] for change in item["changes"])})
        case "mcp_tool_call", True:
            yield tool_call(item["tool"], item.get("arguments") or {})
        case "web_search", False:
            yield tool_call("web_search", item)


def _unwrapped(command: str) -> str:
    with contextlib.suppress(ValueError):
        if shell := re.match(r"\S*sh -l?c ", command):
            return " ".join(shlex.split(command[shell.end() : 4096]))
    return command


def _caches(env: Mapping[str, str]) -> list[Path]:
    if not env.get("HOME"):
        return []
    home = Path(env["HOME"])
    cache = Path(env.get("XDG_CACHE_HOME") or home / ".cache")
    with contextlib.suppress(OSError):
        cache.mkdir(exist_ok=True)
    return [folder for folder in (cache, *(home / name for name in _HOME_CACHES)) if folder.is_dir()]


def _has_local_provider(env: Mapping[str, str]) -> bool:
    import tomllib

    config = Path(env.get("CODEX_HOME") or Path(env.get("HOME", ""), ".codex"), "config.toml")
    try:
        return "oss_provider" in tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return False  # Codex reports a broken file itself
