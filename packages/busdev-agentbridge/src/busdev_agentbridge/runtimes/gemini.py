"""Gemini CLI."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import AgentError
from ..events import Event, Notice, Usage
from ..logfile import LogFile
from ..needs import Checkout, Needs
from ..request import Request
from ..session import Command, CostReport, Runtime, Session
from ..setups.files import home_folder
from ..values import Json, text, tool_call, total
from .common import as_text, brings_in, repeated

_MAX_PROMPT_BYTES = 8 << 20
# Half of its models' context. Gemini tries to compress a session of this size.
_LARGE_CONTEXT_TOKENS = 1 << 19
_CHARS_PER_TOKEN = 4
_DENY = '[[rule]]\ntoolName = {}\ndecision = "deny"\npriority = 999\n'
_REFUSALS = ("tool_not_registered", "policy_violation")
# After these it reports success, with the work not done.
_GIVING_UP = re.compile("loop detected|maximum session turns", re.IGNORECASE)
# Gemini passes the backslash on to the model.
_ESCAPE_NOTE = "\n\n(Above, a backslash was put before each at sign for transport. Leave it out of what you write.)\n"


class Gemini(Runtime):
    executables: tuple[str, ...] = ("gemini",)
    install_page = "https://geminicli.com"
    reports_cost: CostReport = "never"
    tried_version: str | None = "0.72.0"
    shell_marks: tuple[str, ...] = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH")
    exit_statuses: Mapping[int, int] = {status % 256: status for status in (401, 429, 500, 503)}

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        return _Session(request, env, scratch)

    def needs_for(self, checkout: Checkout | None, env: Mapping[str, str]) -> Needs:
        from ..setups.gemini import gemini_needs

        return gemini_needs(env, checkout)

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        cwd = Path(request.cwd)
        return any(brings_in(cwd / name, instructions) for name in _context_files(cwd, env))


class _Session(Session):
    def __init__(self, request: Request, env: Mapping[str, str], scratch: Path) -> None:
        super().__init__(request, env, scratch)
        self._gave_up = ""
        self._log: LogFile | None = None
        self._counted: set[str] = set()
        # The input of its last request.
        self._context_tokens = 0
        self._logged(request.session)

    def start(self) -> Command:
        request = self.request
        prompt, escaped = re.subn(r"(?<!\\)@", r"\\@", as_text(request.prompt))
        prompt += _ESCAPE_NOTE if escaped else ""
        if len(prompt.encode(errors="replace")) > _MAX_PROMPT_BYTES:
            message = f"the prompt is longer than the {_MAX_PROMPT_BYTES >> 20} MB that gemini reads"
            raise AgentError(message, "shorten the prompt", usage=True)
        args = ["-o", "stream-json"]
        policy = self.scratch / "policy.toml"
        if request.text_only:
            policy.write_text(_DENY.format('"*"'))
            args += ["--policy", str(policy)]
        else:
            args += ["--approval-mode", "yolo", *repeated("--include-directories", request.writable_dirs)]
            if not request.network:
                policy.write_text(_DENY.format('["web_fetch", "google_web_search"]'))
                # `--policy` would take the place of the user's own rules.
                args += ["--admin-policy", str(policy)]
        if request.model != "auto":
            args += ["-m", request.model]
        if request.session:
            args += ["--resume", request.session]
        # Unlike `--skip-trust`, this lets the repository's own settings count.
        return Command(args, prompt, {"GEMINI_CLI_TRUST_WORKSPACE": "true"})

    def poll(self) -> None:
        # The stream has the usage only at its very end.
        if not self.finished:
            self.usage += self._logged(self.id)

    def _logged(self, session: str | None) -> Usage:
        """What the session's file has gained. It repeats a message each time that the message grows."""
        usage = Usage()
        if session:
            folder = self.outside(home_folder(self.env, "GEMINI_CLI_HOME", "") / ".gemini/tmp")
            self._log = self._log or LogFile(folder, f"*/chats/session-*-{glob.escape(session[:8])}.jsonl")
            for record in self._log.new_records(b'"tokens"'):
                if isinstance(tokens := record.get("tokens"), dict) and text(record.get("id")) not in self._counted:
                    self._counted.add(text(record.get("id")))
                    read, written = total(tokens, "input", "tool"), total(tokens, "output", "thoughts")
                    usage += Usage(read, written, None, total(tokens, "cached"))
                    self._context_tokens = read or 0
        return usage

    def read(self, message: Json) -> Iterator[Event]:
        if message["type"] == "message":
            if message["role"] == "assistant":
                yield from self.say(text(message["content"]))
            return
        yield from self.flush()
        match message["type"]:
            case "init":
                self.id = text(message.get("session_id")) or None
                self.model = None if message.get("model") == "auto" else text(message.get("model")) or None
            case "tool_use":
                self.answer = ""
                yield tool_call(message["tool_name"], message.get("parameters") or {})
            case "tool_result" if (message.get("error") or {}).get("type") in _REFUSALS:
                self.deny(text(message["tool_id"]).partition("__")[0])
            case "error":
                warning = text(message["message"])
                self._gave_up = warning if _GIVING_UP.search(warning) else self._gave_up
                yield Notice(warning)
            case "result":
                self._read_result(message)

    def _read_result(self, result: Json) -> None:
        self.poll()
        # When its next request would not fit, it stops without a word and reports success.
        size = self._context_tokens + len(self.request.prompt) // _CHARS_PER_TOKEN
        if result.get("status") == "success" and not self.answer.strip() and size >= _LARGE_CONTEXT_TOKENS:
            self._gave_up = self._gave_up or "it ran out of room, and gave no answer"
        error = text((result.get("error") or {}).get("message")) or self._gave_up
        self.finish(error if self._gave_up or result.get("status") != "success" else None)
        stats = result.get("stats") or {}
        if read := total(stats, "input_tokens"):
            # Thinking is paid for as output, but shows only in the total.
            written = max(total(stats, "output_tokens") or 0, (total(stats, "total_tokens") or 0) - read)
            self.usage = Usage(read, written, None, total(stats, "cached"))
        # With "auto", a small model that routes the prompt is listed first.
        self.model = self.model or text(next(reversed(stats.get("models") or {}), None)) or None


def _context_files(cwd: Path, env: Mapping[str, str]) -> list[str]:
    import json

    for folder in (cwd, Path(env.get("GEMINI_CLI_HOME") or env.get("HOME", ""))):
        try:
            names = json.loads((folder / ".gemini/settings.json").read_bytes())["context"]["fileName"]
            return [names] if isinstance(names, str) else [text(name) for name in names]
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return ["GEMINI.md"]


GEMINI = Gemini()
