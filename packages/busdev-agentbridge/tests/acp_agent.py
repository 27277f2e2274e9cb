"""A stand-in for an agent that speaks the Agent Client Protocol. Its one argument is a JSON file that scripts it.

`turns` has a list of moves for each prompt; `replies` overrides the reply to a method. It logs what it is sent.
A question that is refused ends the turn, with the reply under `refused` if there is one; with null there, it goes on.
"""

import json
import sys
from pathlib import Path

SCRIPT = Path(sys.argv[1])
END = {"result": {"stopReason": "end_turn"}}
OPTIONS = [{"optionId": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit(script.get("exit", 0))
    with SCRIPT.with_suffix(".log").open("a") as log:
        log.write(line)
    return json.loads(line)


def update(name, **fields):
    send(method="session/update", params={"sessionId": "s1", "update": {"sessionUpdate": name, **fields}})


def play(moves):
    for move in moves:
        if "say" in move:
            update("agent_message_chunk", content={"type": "text", "text": move["say"]})
        elif "update" in move:
            update(move["update"], **move["with"])
        elif "ask" in move:
            call = {"toolCallId": "t", "kind": move["ask"], "locations": [{"path": p} for p in move.get("paths", [])]}
            # The request itself names no path, as with a rename by Codex.
            update("tool_call", **call)
            question = {"toolCall": {"toolCallId": "t"}, "options": move.get("options", OPTIONS)}
            send(id=1, method="session/request_permission", params=question)
            answer = receive()
            if answer.get("method") == "session/cancel":
                assert receive()["result"]["outcome"] == {"outcome": "cancelled"}
                play([{"say": "Cancelled."}])
                return {"result": {"stopReason": "cancelled"}}
            if answer["result"]["outcome"]["optionId"] != "allow_once":
                if end := move.get("refused", END):
                    return end
                continue
            for path in move.get("paths", []):
                Path(path).write_text("edited\n")
        elif "request" in move:
            send(id="odd", method=move["request"])
            receive()
        elif "hang" in move:
            receive()
        else:
            return move
    return END


script = json.loads(SCRIPT.read_text())
results = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}},
    "session/new": {"sessionId": "s1"},
}
while True:
    call = receive()
    if call["method"] == "session/load":
        play([{"say": "An old answer."}])
    if call["method"] == "session/prompt":
        send(id=call["id"], **play(script["turns"].pop(0)))
    else:
        send(id=call["id"], **script.get("replies", {}).get(call["method"], {"result": results.get(call["method"])}))
