"""Cursor CLI. Written from its documentation; it has never been run against the real program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..events import Event
from ..request import Request
from ..transcript import Json, Transcript, text, tool_call
from .base import Command, as_text
from .claude import read_message, read_result


class Cursor:
    executables: tuple[str, ...] = ("cursor-agent", "agent")
    install_page = "https://cursor.com/docs/cli/overview"
    shell_marks: tuple[str, ...] = ("CURSOR_AGENT",)
    exit_statuses: Mapping[int, int] = {}

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        return instructions == Path(request.cwd, "AGENTS.md")

    def command(self, request: Request, env: Mapping[str, str], scratch: Path) -> Command:
        mode = ["--mode", "ask"] if request.text_only else ["--force"]
        args = ["-p", "--output-format", "stream-json", "--trust", *mode, "--model", request.model]
        ignored = request.writable_dirs and not request.text_only
        notices = ("allowed dirs are ignored for cursor",) if ignored else ()
        return Command(args, as_text(request.prompt), notices=notices)

    def read(self, event: Json, transcript: Transcript) -> Iterator[Event]:
        match event["type"], event.get("subtype"):
            case "system", "init":
                transcript.model = text(event.get("model")) or None
            case "assistant", _:
                yield from read_message(event["message"], transcript)
            case "tool_call", "started":
                (kind, call), *_ = event["tool_call"].items()
                yield tool_call(call.get("name", kind.removesuffix("ToolCall")), call.get("args") or {})
            case "result", _:
                # Its `result` joins all that was said; the answer is the last message.
                last_said = transcript.answer
                read_result(event, transcript)
                transcript.answer = last_said or transcript.answer
