"""The tool calls of an Agent Client Protocol session: which to show, and which to allow."""

from __future__ import annotations

from collections.abc import Iterator

from ..events import Event
from ..session import Session
from ..values import MALFORMED, Json, text, tool_call

_CHANGING = ("edit", "delete", "move")
_REMEMBERED = 64


class Tools:
    def __init__(self, session: Session) -> None:
        self.used = False
        # Why a request for permission in this turn was refused, if one was.
        self.refusal = ""
        # Whether a request had no fitting answer, so that the turn has to be cancelled.
        self.cancelled = False
        self._session = session
        self._calls: dict[str, Json] = {}

    def begin_turn(self) -> None:
        self.used = self.cancelled = False
        self.refusal = ""

    def read(self, update: Json) -> Iterator[Event]:
        """Show a call once, as soon as it is known what it does."""
        self.used = True
        call = self._merged(update)
        arguments: Json = call["rawInput"] if isinstance(call.get("rawInput"), dict) else {}
        shown = tool_call(call.get("kind") or "tool", {"path": ", ".join(call["paths"]) or None} | arguments)
        if not call.get("shown") and (call.get("status") in ("completed", "failed") or _is_known(call, arguments)):
            call["shown"] = True
            yield shown if shown.summary else tool_call(shown.name, {"description": call.get("title")})

    def decide(self, params: Json) -> Json:
        """Answer a request for permission. Never "always", which would end the questions."""
        try:
            objection = self._objection(self._merged(params["toolCall"]))
            self.refusal = objection or self.refusal
            wanted = "reject_once" if objection else "allow_once"
            options = [option["optionId"] for option in params["options"] if option["kind"] == wanted]
        except MALFORMED:  # It waits for an answer, whatever it asked.
            options = []
        if options and not self.cancelled:
            return {"outcome": "selected", "optionId": options[0]}
        self.cancelled = True
        self.refusal = self.refusal or "it could not be allowed for one use only"
        return {"outcome": "cancelled"}

    def _objection(self, call: Json) -> str:
        request = self._session.request
        if request.text_only:
            return "this step has no tools, and wants only an answer"
        if call.get("kind") == "fetch" and not request.network:
            return "this step may not use the network"
        changed = call["paths"] if call.get("kind") in _CHANGING else ()
        refused = [path for path in changed if not self._session.may_edit(path)]
        return f"this step may not change {', '.join(refused)}" if refused else ""

    def _merged(self, update: Json) -> Json:
        """All that is known of a call. A rename's destination may be named only in an earlier message."""
        key = text(update["toolCallId"])
        if update.get("sessionUpdate") == "tool_call":
            self._calls.pop(key, None)
        call = self._calls.setdefault(key, {"paths": {}})
        call |= {name: update[name] for name in ("kind", "title", "status", "rawInput") if update.get(name)}
        places = [*(update.get("locations") or ()), *(update.get("content") or ())]
        call["paths"] |= dict.fromkeys(text(place["path"]) for place in places if place.get("path"))
        if len(self._calls) > _REMEMBERED:
            del self._calls[next(iter(self._calls))]
        return call


def _is_known(call: Json, arguments: Json) -> bool:
    return "command" in arguments if call.get("kind") == "execute" else bool(call["paths"] or arguments)
