"""Stands in for an agent CLI: logs its call, does what the test scripted, and replays a recorded stream."""

import fcntl
import json
import os
import re
import subprocess
import sys

STREAMS = os.path.join(os.path.dirname(__file__), "../../packages/busdev-agentbridge/tests/streams")
RECORDED_ANSWER = json.dumps("Add a greeting\n\nSay hello on start-up.")


def read(*parts):
    with open(os.sep.join(parts), encoding="utf-8") as file:
        return file.read()


def fitting(folder, runtime, prompt, env):
    """The step's name, the rules, and the numbers of those that fit."""
    found = re.search(r"^# bus-dev: (\S+)", prompt, re.MULTILINE)
    name = found[1] if found else env.get("BUS_DEV_STEP", "")
    rules = json.loads(read(folder, "rules.json"))
    fits = [
        number
        for number, rule in enumerate(rules)
        if rule["step"] in (name, "*") and rule["containing"] in prompt and rule["runtime"] in (runtime, None)
    ]
    return name, rules, fits


def choose(folder, runtime, prompt, argv, env, cwd):
    """Log the call, and give the next move of the newest rule that fits it."""
    name, rules, fits = fitting(folder, runtime, prompt, env)
    call = {"runtime": runtime, "step": name, "argv": argv, "prompt": prompt, "env": dict(env)}
    call |= {"cwd": cwd, "rule": fits[-1] if fits else None}
    with open(f"{folder}/calls.ndjson", "a+", encoding="utf-8") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        log.seek(0)
        earlier = sum(json.loads(line)["rule"] == call["rule"] for line in log)
        log.write(json.dumps(call) + "\n")
    moves = rules[fits[-1]]["moves"] if fits else [{}]
    return moves[min(earlier, len(moves) - 1)]


def play(move, runtime, cwd):
    """Do what a move says, and give the standard output, the error output and the exit code."""
    for name, text in move.get("write", {}).items():
        path = os.path.join(cwd, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)
    if "shell" in move:
        subprocess.run(["/bin/sh", "-ec", move["shell"]], stdout=sys.stderr, check=True)
    if "stdout" in move:
        return move["stdout"], "", move.get("exit", 0)
    # Nothing of Cursor's is recorded; its documented stream has the shape of Claude's.
    recording = f"{'claude' if runtime == 'cursor' else runtime}-{move.get('replay', 'text')}"
    stdout = read(STREAMS, f"{recording}.ndjson").replace(RECORDED_ANSWER, json.dumps(move.get("say", "Done.")))
    summary, _, stderr = read(STREAMS, f"{recording}.txt").partition("stderr:\n")
    return stdout, stderr, move.get("exit", int(re.search(r"^exit: (\d+)", summary, re.MULTILINE)[1]))


def main(folder, runtime, *argv):
    if "--version" in argv:
        print("1.2.3")
        return 0
    prompt = sys.stdin.buffer.read().decode(errors="replace")
    stdout, stderr, code = play(choose(folder, runtime, prompt, argv, os.environ, os.getcwd()), runtime, os.getcwd())
    sys.stdout.write(stdout)
    sys.stderr.write(stderr)
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
