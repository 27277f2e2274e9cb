"""Claude Code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

from ..events import Event, Notice, Said, Usage
from ..request import Request
from ..transcript import Json, Transcript, money, text, tool_call, total
from .base import Command, as_text, brings_in, repeated

_MEMORY_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_NO_ATTRIBUTION = '{"attribution":{"commit":"","pr":""}}'
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_MODEL_INPUT = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")


class Claude:
    executables: tuple[str, ...] = ("claude",)
    install_page = "https://github.com/anthropics/claude-code"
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
    exit_statuses: Mapping[int, int] = {}

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        if request.text_only:
            return False
        # Any CLAUDE.md from here up, but for the user's own, takes the place of AGENTS.md.
        users_own = Path(env.get("HOME", ""), ".claude/CLAUDE.md")
        cwd = Path(request.cwd)
        candidates = (folder / name for folder in (cwd, *cwd.parents) for name in _MEMORY_FILES)
        if memories := [path for path in candidates if path != users_own and path.is_file()]:
            return any(brings_in(memory, instructions) for memory in memories)
        return instructions == cwd / "AGENTS.md"

    def command(self, request: Request, env: Mapping[str, str], scratch: Path) -> Command:
        args = ["-p", "--output-format", "stream-json", "--verbose", "--settings", _NO_ATTRIBUTION]
        if request.text_only:
            args += ["--tools", "", "--safe-mode", "--no-session-persistence"]
        else:
            args += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
            args += ["WebFetch", "WebSearch"] if request.network else ["--disallowedTools", "WebFetch", "WebSearch"]
            args += repeated("--add-dir", request.writable_dirs)
        if request.model != "auto":
            args += ["--model", request.model]
        if request.effort:
            args += ["--effort", "low" if request.effort == "minimal" else request.effort]
        # This switch stops `@path` from inlining a file, but Claude's other attachments go with it.
        literal = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if "@" in request.prompt else {}
        return Command(args, request.prompt if request.command else as_text(request.prompt), literal)

    def read(self, event: Json, transcript: Transcript) -> Iterator[Event]:
        match event["type"], event.get("subtype"):
            case "system", "init":
                transcript.model = text(event.get("model")) or None
            case "system", "api_retry":
                transcript.status = total(event, "error_status")
                reason = f"{transcript.status or 'no answer'}, {text(event.get('error'))}"
                yield Notice(f"retrying ({event['attempt']:d}/{event['max_retries']:d}): {reason}")
            case "system", "permission_denied":
                transcript.deny(text(event["tool_name"]))
                yield Notice(f"{text(event['tool_name'])} was denied")
            case "rate_limit_event", _:
                limit = event["rate_limit_info"]
                at = limit.get("resetsAt") if limit.get("status") == "rejected" else None
                transcript.resets_at = datetime.fromtimestamp(at, UTC) if at else None
            case "assistant", _ if not event.get("is_api_error_message"):
                yield from read_message(event["message"], transcript)
            case "result", _:
                read_result(event, transcript)


def read_message(message: Json, transcript: Transcript) -> Iterator[Event]:
    """Read a message from the model. Cursor writes the same shape."""
    # A background task can start another turn after a result, and a retry that got through is no failure.
    transcript.finished, transcript.status = False, None
    # Each block of a message repeats the message's usage.
    if (usage := message.get("usage")) and message.get("id") not in transcript.counted:
        transcript.counted.append(text(message.get("id")))
        so_far = transcript.usage
        transcript.usage = Usage(
            (so_far.input_tokens or 0) + (total(usage, *_INPUT) or 0),
            (so_far.output_tokens or 0) + (total(usage, "output_tokens") or 0),
            so_far.cost_usd,
        )
    for block in message["content"]:
        if block["type"] == "text":
            transcript.answer = text(block["text"])
            yield Said(transcript.answer)
        elif block["type"] == "tool_use":
            yield tool_call(block["name"], block.get("input") or {})


def read_result(event: Json, transcript: Transcript) -> None:
    """Read the final event. Cursor writes the same shape."""
    transcript.finished = True
    transcript.failed = bool(event.get("is_error")) or text(event.get("subtype")).startswith("error")
    transcript.status = total(event, "api_error_status")
    if transcript.failed:
        errors = "; ".join(map(text, event.get("errors") or ()))
        transcript.error = text(event.get("result")) or errors or text(event.get("subtype"))
    else:
        transcript.answer = text(event.get("result")) or transcript.answer
    for denial in event.get("permission_denials") or ():
        transcript.deny(text(denial["tool_name"]))
    # Unlike `usage`, `modelUsage` covers subagents.
    counts = list((event.get("modelUsage") or {}).values()) or [event.get("usage") or {}]
    transcript.usage = Usage(
        _sum(counts, *_INPUT, *_MODEL_INPUT) or transcript.usage.input_tokens,
        _sum(counts, "output_tokens", "outputTokens") or transcript.usage.output_tokens,
        money(event.get("total_cost_usd")),
    )


def _sum(counts: list[Json], *keys: str) -> int:
    return sum(total(count, *keys) or 0 for count in counts)
