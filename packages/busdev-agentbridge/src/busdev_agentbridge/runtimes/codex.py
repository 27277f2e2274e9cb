"""Codex CLI, with OpenAI's models or a local one."""

from __future__ import annotations

import contextlib
import glob
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import AgentError
from ..events import Event, Notice, Said, Usage
from ..logfile import LogFile
from ..needs import Checkout, Needs
from ..request import Request
from ..session import Command, CostReport, Runtime, Session
from ..setups.files import home_folder
from ..values import Json, text, tool_call, total
from .common import repeated
from .strict_schema import strict, without_nulls

_MAX_PROMPT_CHARS = 1 << 20
# Build tools write here, and Codex's sandbox makes the home folder read-only.
_HOME_CACHES = ("Library/Caches", ".npm", ".cargo/registry", ".cargo/git", "go/pkg")
_CREDENTIAL = re.compile(r"://[^/\s]*@|extraheader=|^credential\.|^[^=]*(token|password)=", re.IGNORECASE)


class Codex(Runtime):
    executables: tuple[str, ...] = ("codex",)
    install_page = "https://developers.openai.com/codex/cli"
    reports_cost: CostReport = "never"
    tried_version: str | None = "0.177.3"
    session_variable: str | None = "CODEX_THREAD_ID"
    shell_marks: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_CI", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID")

    def __init__(self, *, local: bool) -> None:
        self._local = local

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        return _Session(request, env, scratch, local=self._local)

    def needs_for(self, checkout: Checkout | None, env: Mapping[str, str]) -> Needs:
        from ..setups import codex as setup

        return setup.needs(env, checkout, local=self._local)

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        return instructions == Path(request.cwd, "AGENTS.md") and not Path(request.cwd, "AGENTS.override.md").exists()


class _Session(Session):
    def __init__(self, request: Request, env: Mapping[str, str], scratch: Path, *, local: bool) -> None:
        super().__init__(request, env, scratch)
        self._local = local
        self._schema = strict(request.schema) if request.schema else None
        self._log: LogFile | None = None
        # Codex's totals cover the whole session.
        self._before = self._logged(request.session) or request.counted

    def start(self) -> Command:
        from ..setups import codex as setup

        request, env = self.request, self.env
        if len(request.prompt) > _MAX_PROMPT_CHARS:
            message = f"the prompt has {len(request.prompt):,} characters, and codex takes {_MAX_PROMPT_CHARS:,}"
            raise AgentError(message, "shorten the prompt, or choose another runtime", usage=True)
        # By default Codex cuts AGENTS.md off at 32 KB.
        config = ["approval_policy=never", f"project_doc_max_bytes={16 << 20}"]
        # The apps of a ChatGPT account reach its mail and its drives.
        config.append("features.apps=false")
        if request.confined and setup.uses_keyring(env):
            config.append("cli_auth_credentials_store=file")
        args = ["exec", "--json"]
        if request.text_only:
            args += ["-s", "read-only", "--disable", "shell_tool", "--ephemeral"]
        else:
            # Inside another sandbox its own forbids loopback, and as root makes every tool fail.
            is_free = request.confined and setup.allows_full_access()
            args += ["-s", "danger-full-access" if is_free else "workspace-write"]
            args += repeated("--add-dir", [*request.writable_dirs, *request.git_dirs, *_caches(env)])
            # A login shell would reset PATH.
            config += ["allow_login_shell=false", f"sandbox_workspace_write.network_access={request.network}".lower()]
            config += _git_settings(env, keep_credentials=request.network)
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
        if self._local:
            args += ["--oss"] if "oss_provider" in setup.config(env) else ["--oss", "--local-provider", "ollama"]
        if self._schema:
            (self.scratch / "schema.json").write_text(json.dumps(self._schema))
            args += ["--output-schema", str(self.scratch / "schema.json")]
        # Without -C, a session goes on in the folder where it began.
        resume = ["-C", str(self.cwd), "resume", request.session] if request.session else []
        return Command([*args, *repeated("-c", config), *resume, "-"], request.prompt)

    def poll(self) -> None:
        # The stream has the usage only at the end of a turn that went well.
        if totals := self._logged(self.id):
            self.usage = totals.since(self._before)

    def _logged(self, session: str | None) -> Usage | None:
        """The newest total in the session's file, if that has gained one."""
        totals = None
        if session:
            folder = self.outside(home_folder(self.env, "CODEX_HOME", ".codex") / "sessions")
            self._log = self._log or LogFile(folder, f"*/*/*/*-{glob.escape(session)}.jsonl")
            for record in self._log.new_records(b'"token_count"'):
                match record:
                    # When the context is full, it records a total with no input.
                    case {"payload": {"info": {"total_token_usage": dict(usage)}}} if usage.get("input_tokens"):
                        totals = _usage(usage)
        return totals

    def read(self, message: Json) -> Iterator[Event]:
        match message["type"]:
            case "thread.started":
                self.id = text(message["thread_id"]) or None
            case "item.started" | "item.completed":
                self.error = ""  # the work goes on, so an earlier error was only a warning
                yield from self._read_item(message["item"], message["type"] == "item.started")
            case "error":
                self.error = text(message["message"])
                yield Notice(self.error)
            case "turn.completed":
                self.finish()
                self.usage = _usage(message.get("usage") or {}).since(self._before)
                self.answer = without_nulls(self.answer) if self._schema else self.answer
            case "turn.failed":
                self.finish(text((message.get("error") or {}).get("message")))

    def _read_item(self, item: Json, started: bool) -> Iterator[Event]:
        match item["type"], started:
            case "agent_message", False:
                self.answer = text(item["text"])
                yield Said(self.answer)
            case "error", False:
                yield Notice(text(item["message"]))
            case "command_execution", True:
                yield tool_call("shell", {"command": _unwrapped(text(item["command"]))})
            case "command_execution", False if item.get("status") == "declined":
                self.deny("shell")
            case "file_change", False:
                if item.get("status") == "failed":
                    self.deny("apply_patch")
                yield tool_call("apply_patch", {"path": ", ".join(change["path"] for change in item["changes"])})
            case "mcp_tool_call", True:
                yield tool_call(item["tool"], item.get("arguments") or {})
            case "web_search", False:
                yield tool_call("web_search", item)


def _usage(usage: Json) -> Usage:
    return Usage(total(usage, "input_tokens"), total(usage, "output_tokens"), None, total(usage, "cached_input_tokens"))


def _git_settings(env: Mapping[str, str], *, keep_credentials: bool) -> list[str]:
    """Put git's configuration in the shell: the user's `shell_environment_policy` may drop all or half of it."""
    count = env.get("GIT_CONFIG_COUNT", "")
    numbers = range(int(count)) if count.isdecimal() else ()
    entries = [(env.get(f"GIT_CONFIG_KEY_{n}", ""), env.get(f"GIT_CONFIG_VALUE_{n}", "")) for n in numbers]
    # Every user of the machine can read a command line.
    public = [entry for entry in entries if not _CREDENTIAL.search("=".join(entry))]
    if not entries or (keep_credentials and public != entries):
        return []
    values = {"COUNT": str(len(public))}
    for number, (key, value) in enumerate(public):
        values |= {f"KEY_{number}": key, f"VALUE_{number}": value}
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    return [f"shell_environment_policy.set.GIT_CONFIG_{name}={value}" for name, value in quoted.items()]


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


CODEX, LOCAL_CODEX = Codex(local=False), Codex(local=True)
