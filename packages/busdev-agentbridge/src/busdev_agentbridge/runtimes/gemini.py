"""Gemini CLI."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import AgentError
from ..events import Event, Notice, Said, Usage
from ..request import Request
from ..transcript import MAX_ANSWER_CHARS, Json, Transcript, text, tool_call, total
from .base import Command, as_text, brings_in, repeated

_MAX_PROMPT_BYTES = 8 << 20
_DENY = '[[rule]]\ntoolName = {}\ndecision = "deny"\npriority = 999\n'
_REFUSALS = ("tool_not_registered", "policy_violation")
# Gemini passes the backslash on to the model.
_ESCAPE_NOTE = "\n\n(Above, a backslash was put before each at sign for transport. Leave it out of what you write.)\n"


class Gemini:
    executables: tuple[str, ...] = ("gemini",)
    install_page = "https://geminicli.com"
    shell_marks: tuple[str, ...] = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH")
    exit_statuses: Mapping[int, int] = {429 % 256: 429, 401 % 256: 401}

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        cwd = Path(request.cwd)
        return any(brings_in(cwd / name, instructions) for name in _context_files(cwd, env))

    def command(self, request: Request, env: Mapping[str, str], scratch: Path) -> Command:
        prompt, escaped = re.subn(r"(?<!\\)@", r"\\@", as_text(request.prompt))
        prompt += _ESCAPE_NOTE if escaped else ""
        if len(prompt.encode(errors="replace")) > _MAX_PROMPT_BYTES:
            message = f"the prompt is longer than the {_MAX_PROMPT_BYTES >> 20} MB that gemini reads"
            raise AgentError(message, "shorten the prompt", usage=True)
        args = ["-o", "stream-json"]
        policy = scratch / "policy.toml"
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
        # Unlike `--skip-trust`, this lets the repository's own settings count.
        return Command(args, prompt, {"GEMINI_CLI_TRUST_WORKSPACE": "true"})

    def read(self, event: Json, transcript: Transcript) -> Iterator[Event]:
        if event["type"] == "message":
            if event["role"] == "assistant":
                yield from _read_delta(text(event["content"]), transcript)
            return
        if transcript.unsaid:
            yield Said(transcript.unsaid)
            transcript.unsaid = ""
        match event["type"]:
            case "init":
                transcript.model = None if event.get("model") == "auto" else text(event.get("model")) or None
            case "tool_use":
                transcript.answer = ""
                yield tool_call(event["tool_name"], event.get("parameters") or {})
            case "tool_result" if (event.get("error") or {}).get("type") in _REFUSALS:
                transcript.deny(text(event["tool_id"]).partition("__")[0])
            case "error":
                yield Notice(text(event["message"]))
            case "result":
                _read_result(event, transcript)


def _read_delta(delta: str, transcript: Transcript) -> Iterator[Event]:
    transcript.extend_answer(delta)
    lines, newline, transcript.unsaid = (transcript.unsaid + delta).rpartition("\n")
    if newline:
        yield Said(lines)
    if len(transcript.unsaid) > MAX_ANSWER_CHARS:
        yield Said(transcript.unsaid)
        transcript.unsaid = ""


def _read_result(event: Json, transcript: Transcript) -> None:
    transcript.finished, transcript.failed = True, event.get("status") != "success"
    transcript.error = text((event.get("error") or {}).get("message"))
    stats = event.get("stats") or {}
    transcript.usage = Usage(total(stats, "input_tokens"), total(stats, "output_tokens"))
    # With "auto", a small model that routes the prompt is listed first.
    transcript.model = transcript.model or text(next(reversed(stats.get("models") or {}), None)) or None


def _context_files(cwd: Path, env: Mapping[str, str]) -> list[str]:
    import json

    for folder in (cwd, Path(env.get("GEMINI_CLI_HOME") or env.get("HOME", ""))):
        try:
            names = json.loads((folder / ".gemini/settings.json").read_bytes())["context"]["fileName"]
            return [names] if isinstance(names, str) else [text(name) for name in names]
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return ["GEMINI.md"]
