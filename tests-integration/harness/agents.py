"""Scripts the stub agents, and reads what they were asked."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from busdev_agentbridge import Exit
from harness import stub_agent

STUB = Path(__file__).with_name("stub_agent.py")


@dataclass
class Call:
    runtime: str
    step: str
    argv: list
    prompt: str
    env: dict
    cwd: str
    rule: int | None


class Agents:
    """A move is a dict of what the stub does, in this order:

    write={path: text}, shell="...", then one of say="answer", replay="429-quota" (a recording) or stdout="raw";
    exit=N overrides its exit code.
    """

    def __init__(self, folder, bin_dir):
        self.folder, self.bin_dir, self.rules = folder, bin_dir, []
        folder.mkdir()
        self.on("plan", write={"PLAN.md": "- [ ] Add a greeting\n"})
        self.on("spec", write={"AGENTS.md": "Keep changes small.\n"})
        self.on("commit", say="Add a greeting")

    def install(self, *runtimes):
        """Make these the only runtimes on PATH."""
        for runtime, program in {
            "claude": "claude",
            "codex": "codex",
            "gemini": "gemini",
            "cursor": "cursor-agent",
        }.items():
            path = self.bin_dir / program
            path.unlink(missing_ok=True)
            if runtime in runtimes:
                command = shlex.join([sys.executable, "-I", "-S", "-X", "utf8", str(STUB), str(self.folder), runtime])
                path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
                path.chmod(0o755)

    def in_process(self, supervise):
        """A `supervise` that plays the stub `claude` in this process, where a move needs no process of its own."""

        def play(argv, *, cwd, env, stdin, stdout, stderr, **options):
            prompt = stdin.unsent.decode(errors="replace")
            program = self.bin_dir / "claude"
            is_stub = str(argv[0]) == str(program) and str(STUB) in program.read_text()
            _, rules, fits = stub_agent.fitting(str(self.folder), "claude", prompt, env)
            if not is_stub or (fits and any("shell" in move for move in rules[fits[-1]]["moves"])):
                return supervise(argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, **options)
            move = stub_agent.choose(str(self.folder), "claude", prompt, list(map(str, argv[1:])), env, str(cwd))
            said, errors, code = stub_agent.play(move, "claude", cwd)
            stdout(said.encode())
            stderr(errors.encode())
            return Exit(code)

        return play

    def on(self, step, *moves, containing="", runtime=None, **move):
        """What the stub does for a built-in prompt or a prompt action ("*": any). Of several moves the last repeats."""
        self.rules.append({"step": step, "containing": containing, "runtime": runtime, "moves": list(moves) or [move]})
        (self.folder / "rules.json").write_text(json.dumps(self.rules))

    def calls(self, step=None):
        log = self.folder / "calls.ndjson"
        calls = [Call(**json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []
        return [call for call in calls if step in (None, call.step)]

    def steps(self):
        return [call.step for call in self.calls()]
