"""Cursor CLI. Written from its documentation; it has never been run against the real program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..events import Event
from ..needs import Checkout, Needs
from ..request import Request
from ..session import Command, CostReport, Runtime, Session
from ..values import Json, text, tool_call
from .claude import MessageSession
from .common import as_text


class Cursor(Runtime):
    executables: tuple[str, ...] = ("cursor-agent", "agent")
    install_page = "https://cursor.com/docs/cli/overview"
    reports_cost: CostReport = "never"
    shell_marks: tuple[str, ...] = ("CURSOR_AGENT",)

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        return _Session(request, env, scratch)

    def needs_for(self, checkout: Checkout | None, env: Mapping[str, str]) -> Needs:
        from ..setups.others import cursor_needs

        return cursor_needs(env, checkout)

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        return instructions == Path(request.cwd, "AGENTS.md")


class _Session(MessageSession):
    def start(self) -> Command:
        request = self.request
        mode = ["--mode", "ask"] if request.text_only else ["--force"]
        args = ["-p", "--output-format", "stream-json", "--trust", *mode, "--model", request.model]
        ignored = request.writable_dirs and not request.text_only
        notices = ("allowed dirs are ignored for cursor",) if ignored else ()
        return Command(args, as_text(request.prompt), notices=notices)

    def read(self, message: Json) -> Iterator[Event]:
        match message["type"], message.get("subtype"):
            case "system", "init":
                self.model = text(message.get("model")) or None
            case "assistant", _:
                yield from self.read_message(message["message"])
            case "tool_call", "started":
                (kind, call), *_ = message["tool_call"].items()
                yield tool_call(call.get("name", kind.removesuffix("ToolCall")), call.get("args") or {})
            case "result", _:
                # Its `result` joins all that was said; the answer is the last message.
                last_said = self.answer
                self.read_result(message)
                self.answer = last_said or self.answer


CURSOR = Cursor()
