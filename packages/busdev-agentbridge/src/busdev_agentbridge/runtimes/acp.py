"""Any agent that speaks version 1 of the Agent Client Protocol: JSON-RPC, a message a line."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..events import Event, Notice, Usage
from ..failures import diagnose
from ..request import Request
from ..session import Command, Session
from ..values import MALFORMED, Json, money, text, total
from .acp_options import choices_of, option_of
from .acp_preset import Preset
from .acp_tools import Tools
from .common import as_text

HANDSHAKE_SECONDS = 120.0
_AUTHENTICATION_REQUIRED, _NO_SUCH_METHOD = -32000, -32601
_NUDGES = 3
# By the protocol, the usage in a result is a running total. These agents were seen to give that of one prompt.
_USAGE_BY_PROMPT = ("@agentclientprotocol/claude-agent-acp", "@agentclientprotocol/codex-acp", "gemini-cli", "OpenCode")
_GO_ON = "That was refused: {}. Do not try it in another way. Go on with the rest of the work, and give your answer."
# Yields a method and its parameters, and is sent the result.
Dialogue = Generator[tuple[str, Json], Json, None]


class _Failed(Exception):
    """The turn cannot succeed."""


class AcpSession(Session):
    message_key = "jsonrpc"

    def __init__(self, preset: Preset, request: Request, env: Mapping[str, str], scratch: Path) -> None:
        super().__init__(request, env, scratch)
        self.failed = True  # until it ends its turn: an early exit with code 0 is no success
        self._preset = preset
        self._records = preset.records(self) if preset.records else None
        self._tools = Tools(self)
        self._dialogue = self._converse()
        self._calls = 0
        self._started = time.monotonic()
        self._prompted = False
        self._dressed_error = ""
        # Its reply to `initialize`.
        self._agent: Json = {}
        # The parameter that names the session.
        self._ours: Json = {}
        self._notices: list[Notice] = []
        # What it has stated, and what it has likely used since.
        self._tokens = self._estimate = Usage()
        self._states_each_request = False
        self._context_size = 0
        self._cost: float | None = None

    def start(self) -> Command:
        self._call(*next(self._dialogue))
        return self._preset.command(self.request)

    def poll(self) -> None:
        if self._records:
            self._records.poll()
        if not (self._prompted or self.finished) and time.monotonic() - self._started > HANDSHAKE_SECONDS:
            self.finish(f"it opened no Agent Client Protocol session in {HANDSHAKE_SECONDS:g} seconds")

    def read(self, message: Json) -> Iterator[Event]:
        match message.get("method"):
            case None if message["id"] == self._calls and not self.finished:
                yield from self.flush()
                self._take_reply(message)
                while self._notices:
                    yield self._notices.pop(0)
            # Before our prompt, updates replay a loaded session's past.
            case "session/update" if self._prompted:
                yield from self._read_update(message["params"]["update"])
            case "session/request_permission":
                self._answer_permission(message)
            case str() if "id" in message:
                self._reply(message, error={"code": _NO_SUCH_METHOD, "message": "Method not found"})
        if not (self._records and self._records.found):
            self.usage = replace(self._tokens + self._estimate, cost_usd=self._cost)

    def _answer_permission(self, question: Json) -> None:
        was_cancelled = self._tools.cancelled
        outcome = self._tools.decide(question.get("params", {}))
        # The answer "cancelled" is only for a turn that the client has cancelled.
        if self._tools.cancelled and not was_cancelled:
            self.send({"jsonrpc": "2.0", "method": "session/cancel", "params": self._ours})
        self._reply(question, result={"outcome": outcome})

    def _converse(self) -> Dialogue:
        self._agent = yield "initialize", {"protocolVersion": 1, "clientCapabilities": {}}
        if (version := self._agent["protocolVersion"]) != 1:
            raise _Failed(f"it speaks version {version} of the Agent Client Protocol, not 1")
        yield from self._open_session()
        prompt = as_text(self.request.prompt)
        self._prompted = True
        for _ in range(1 + _NUDGES):
            self.answer = ""
            self._tools.begin_turn()
            self._end_turn((yield "session/prompt", {**self._ours, "prompt": [{"type": "text", "text": prompt}]}))
            # Most agents take a refusal for the user's wish to stop, and end their turn with the work half done.
            has_answered = self.answer.strip() and not self._tools.cancelled
            if has_answered or not self._tools.refusal:
                break
            prompt = _GO_ON.format(self._tools.refusal)
        else:
            raise _Failed(f"it kept asking for what it may not do: {self._tools.refusal}")
        if not (self.answer.strip() or self._tools.used):
            raise _Failed("it ended its turn having said and done nothing")

    def _open_session(self) -> Dialogue:
        request = self.request
        capabilities = self._agent.get("agentCapabilities") or {}
        extras = capabilities.get("sessionCapabilities") or {}
        can_load = bool(capabilities.get("loadSession"))
        # Such a capability is stated as an empty object.
        can_resume = extras.get("resume") is not None
        folder = self.scratch if request.text_only and self._preset.edits_unasked else self.cwd
        place: Json = {"cwd": str(folder), "mcpServers": []}
        if request.writable_dirs and not request.text_only and extras.get("additionalDirectories") is not None:
            place["additionalDirectories"] = [str(each) for each in request.writable_dirs]
        if not request.session:
            opened = yield "session/new", place
        elif can_load or can_resume:
            opened = yield "session/load" if can_load else "session/resume", {**place, "sessionId": request.session}
        else:
            raise _Failed("it cannot go on in an earlier session")
        self._ours = {"sessionId": request.session or text(opened["sessionId"])}
        if can_load or can_resume:
            self.id = self._ours["sessionId"]
        yield from self._configure(opened)

    def _configure(self, offer: Json) -> Dialogue:
        request = self.request
        model = option_of(offer, "model")
        if request.model == "auto":
            self.model = text(choices_of(model).get(model.get("currentValue", ""))) or None
        elif self._preset.model_flag:
            pass
        elif model:
            changed = yield self._set_option(model, request.model)
            # Another model may offer other efforts.
            offer = {**offer, **changed}
        elif offer.get("models"):
            # No longer in the protocol, but an agent that lists `models` still takes it.
            yield "session/set_model", {**self._ours, "modelId": request.model}
        else:
            raise _Failed(f"it offers no choice of model, so it cannot be set to {request.model}")
        effort = option_of(offer, "thought_level")
        if request.effort and request.effort in choices_of(effort):
            yield self._set_option(effort, request.effort)
        elif request.effort:
            self._notices.append(Notice(f"the agent does not offer the effort {request.effort}, so it keeps its own"))

    def _set_option(self, option: Json, value: str) -> tuple[str, Json]:
        return "session/set_config_option", {**self._ours, "configId": option["id"], "value": value}

    def _end_turn(self, result: Json) -> None:
        if usage := result.get("usage"):
            stated = _usage(usage)
            by_prompt = (self._agent.get("agentInfo") or {}).get("name") in _USAGE_BY_PROMPT
            # A running total cannot fall.
            is_total = not by_prompt and stated.tokens >= self._tokens.tokens
            self._tokens = stated if is_total else self._tokens + stated
            if self._tokens.input_tokens:
                self._estimate = Usage()
        if self._dressed_error:
            if not self._tools.used:
                self._estimate = Usage()
            self.answer = ""
            raise _Failed(self._dressed_error)
        if result["stopReason"] == "max_tokens":
            raise _Failed("it ran out of room: max_tokens")
        if result["stopReason"] != "end_turn" and not (result["stopReason"] == "cancelled" and self._tools.refusal):
            raise _Failed(f"it stopped early: {result['stopReason']}")

    def _take_reply(self, reply: Json) -> None:
        try:
            if error := reply.get("error"):
                self.status = _status(error["code"])
                data = error.get("data")
                details = (
                    [data.get(key) for key in ("details", "message", "errorKind")] if type(data) is dict else [data]
                )
                if error["code"] == _AUTHENTICATION_REQUIRED:
                    details.append(_ways_to_log_in(self._agent))
                raise _Failed(": ".join(filter(None, map(text, [error["message"], *details]))))
            self._call(*self._dialogue.send(reply["result"] or {}))
        except StopIteration:
            self.finish()
        except _Failed as failure:
            self.finish(text(str(failure)))
        except MALFORMED:
            self.finish("its reply does not follow the Agent Client Protocol")

    def _read_update(self, update: Json) -> Iterator[Event]:
        match update["sessionUpdate"]:
            case "agent_message_chunk":
                if usage := (update.get("_meta") or {}).get("usage"):
                    self._tokens += _usage(usage)
                    if self._tokens.input_tokens:
                        self._estimate, self._states_each_request = Usage(), True
                if said := text(update["content"].get("text")):
                    yield from self._read_text(said)
            case "tool_call":
                yield from self.flush()
                self.answer = self._dressed_error = ""
                yield from self._tools.read(update)
            case "tool_call_update":
                yield from self._tools.read(update)
            case "usage_update":
                # Each request sends the whole context, so its sizes add up to the input until the agent states that.
                stated = self._states_each_request or (self.finished and self._tokens.input_tokens)
                if (size := total(update, "used")) and size != self._context_size and not stated:
                    self._context_size, self._estimate = size, self._estimate + Usage(size)
                if (cost := update.get("cost")) and cost["currency"] == "USD":
                    self._cost = Usage(cost_usd=money(cost["amount"])).since(self.request.counted).cost_usd or None

    def _read_text(self, said: str) -> Iterator[Event]:
        if said.startswith(self._preset.notice_prefixes):
            if "retrying" in said.lower():
                yield Notice(said)
        elif self._is_error(said):
            self._dressed_error += said
        else:
            # An error ends a turn, so if more follows, those were the model's own words.
            said, self._dressed_error = self._dressed_error + said, ""
            yield from self.say(said)

    def _is_error(self, said: str) -> bool:
        # In mid-sentence it may be the model's own word, cut where a chunk happens to end.
        mid_sentence = self.answer[-1:] not in ".!?\n"
        return self._preset.is_error(said) and not (mid_sentence and diagnose(said, None)[0] == "other")

    def _call(self, method: str, params: Json) -> None:
        self._calls += 1
        self.send({"jsonrpc": "2.0", "id": self._calls, "method": method, "params": params})

    def _reply(self, request: Json, **reply: Json) -> None:
        self.send({"jsonrpc": "2.0", "id": request["id"], **reply})


def _ways_to_log_in(agent: Json) -> str:
    """We never call `authenticate`: it may wait for a browser, or change the account that the user pays with."""
    ways = [text(method.get("description") or method.get("name")) for method in agent.get("authMethods") or ()]
    return f"it offers: {'; '.join(ways)}" if ways else ""


def _status(code: int) -> int | None:
    return 401 if code == _AUTHENTICATION_REQUIRED else code if 400 <= code < 600 else None


def _usage(usage: Json) -> Usage:
    # Agents differ on whether input holds cached tokens, and output thoughts; the total holds all.
    everything, output = total(usage, "totalTokens"), total(usage, "outputTokens", "thoughtTokens")
    stated = total(usage, "inputTokens") or 0
    if everything and output is not None:
        stated = max(stated, everything - output)
        output = everything - stated
    return Usage(stated, output, cached_tokens=total(usage, "cachedReadTokens"))
