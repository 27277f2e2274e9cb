"""Declared commands as the tools of a Model Context Protocol server. Each call runs `bus-dev --json`."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, NamedTuple, get_args

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from busdev_cli.command_table import load
from busdev_runner import DECLARED, parameters_of, word_of

_INSTRUCTIONS = (
    "Call verify before you say that work is done. do returns once its run has begun: follow it with status and show. "
    "Only the person can land a change, with `bus-dev accept` in a terminal."
)
_LOG_LIMIT = 4000


class _Offer(NamedTuple):
    # The parameters that an agent may give. It may not land a change, or have a file read past its own rules.
    parameters: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    only_reads: bool = False


_OFFERS = {
    "verify": _Offer(("commits", "review", "require", "mutants")),
    # A change takes longer than a client waits for a tool.
    "do": _Offer(("words", "issue", "tag", "on", "branch", "with_changes"), ("--detach",)),
    "status": _Offer(only_reads=True),
    "show": _Offer(("run",), only_reads=True),
    "diff": _Offer(("run",), only_reads=True),
    "stop": _Offer(("run_id",)),
}


def serve(program: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
    """Until the client closes standard input."""

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_tool, _OFFERS)))

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in _OFFERS:
            return _answer(f"there is no tool {params.name}; the tools are {', '.join(_OFFERS)}", is_error=True)
        try:
            return await _run([*program, *_command_line(params.name, params.arguments or {})], cwd, env)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
            return _answer("; ".join(problems), is_error=True)
        except (OSError, ValueError) as error:
            return _answer(f"bus-dev cannot be started with these arguments: {error}", is_error=True)

    async def main() -> None:
        server = Server("bus-dev", instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    asyncio.run(main())


def _tool(name: str) -> types.Tool:
    schema = _model(name).model_json_schema()
    hints = types.ToolAnnotations(read_only_hint=_OFFERS[name].only_reads)
    description = inspect.getdoc(DECLARED[name].function)
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


def _parameters(name: str) -> dict[str, inspect.Parameter]:
    """An argument is named as in the usage line: [RUN] is `run`."""
    load(name)
    offered = (one for one in parameters_of(DECLARED[name].function) if one.name in _OFFERS[name].parameters)
    return {one.name if word_of(one).flags else str(word_of(one).metavar).strip("[]").lower(): one for one in offered}


@cache
def _model(name: str) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for key, parameter in _parameters(name).items():
        word = word_of(parameter)
        # A shell splits a text into words, and a client does not.
        kind = str | None if key == "text" else get_args(parameter.annotation)[0]
        description = str(word.help).replace("; - is standard input", "")
        if word.metavar and word.metavar.islower():
            description += f" It takes {word.metavar.replace('|', ' or ')}."
        fields[key] = kind, Field(parameter.default, description=description, ge=word.least)
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def _command_line(name: str, arguments: Mapping[str, Any]) -> list[str]:
    given = _model(name)(**arguments).model_dump(exclude_defaults=True)
    flags = list(_OFFERS[name].flags)
    words = []
    for key, value in given.items():
        spellings = word_of(_parameters(name)[key]).flags
        if not spellings:
            words.append(str(value))
        elif value is True:
            flags.append(spellings[0])
        else:
            flags += [f"{spellings[0]}={one}" for one in (value if isinstance(value, list) else [value])]
    return ["--json", f"@{name}", *flags, *(["--", *words] if words else [])]


async def _run(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> types.CallToolResult:
    """A verdict of FAIL is an answer. Only a command that gives no result is an error."""
    process = await asyncio.create_subprocess_exec(*argv, cwd=cwd, env=env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    try:
        result, log = (stream.decode(errors="replace").strip() for stream in await process.communicate())
    finally:
        if process.returncode is None:
            process.terminate()
    return _answer(result, log[-_LOG_LIMIT:], is_error=not result)


def _answer(*texts: str, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text) for text in texts if text], is_error=is_error)
