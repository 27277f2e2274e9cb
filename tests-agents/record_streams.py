#!/usr/bin/env python3
"""Run real agent CLIs against scripted_model.py and record what they print.

    record_streams.py --bin-dir .tools/agents/node_modules/.bin --out FOLDER [claude-text ...]

Each run gets an empty environment, a throwaway HOME, a dummy key and its own
network namespace with only loopback, so no vendor host can be reached.
Needs Linux, root, unshare(1), ip(8), git, make and node in /usr/bin.
The 429 and 401 scenarios wait out the CLIs' retries, which takes minutes.
"""

from __future__ import annotations

import argparse
import json
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripted_model import Json, ScriptedModel

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
TIMEOUT_S = 600

_CLAUDE = "claude -p --output-format stream-json --verbose"
_CODEX = "codex exec --json -c approval_policy=never"
_GEMINI = "gemini -o stream-json --skip-trust"
# {root} stands for the run's temporary directory.
ARGV: dict[str, dict[str, str]] = {
    "claude": {
        "edit": f"{_CLAUDE} --permission-mode acceptEdits --allowedTools Bash",
        "text": f"{_CLAUDE} --tools '' --safe-mode --no-session-persistence",
        "default": _CLAUDE,
    },
    "codex": {
        "edit": f"{_CODEX} -c allow_login_shell=false -s workspace-write --add-dir {{root}}/repo/.git -",
        "text": f"{_CODEX} -s read-only --disable shell_tool --ephemeral -",
        "default": "codex exec --json -",
    },
    "gemini": {
        "edit": f"{_GEMINI} --approval-mode yolo",
        "text": f"{_GEMINI} --policy {{root}}/home/no-tools.toml",
        "default": _GEMINI,
    },
}

_WRITE: Json = {"say": "I will add the file.", "write": "{root}/repo/hello.txt", "content": "hello\n"}
_DONE: Json = {"text": "Done."}
SCENARIOS: dict[str, tuple[str, list[Json]]] = {
    "text": ("text", [{"text": "Add a greeting\n\nSay hello on start-up."}]),
    "write": ("edit", [_WRITE, _DONE]),
    "shell": ("edit", [{"shell": "git status"}, {"shell": "make test"}, _DONE]),
    "shell-fails": ("edit", [{"shell": "make missing"}, _DONE]),
    "denied": ("default", [_WRITE, {"shell": "touch other.txt"}, _DONE]),
    "429-rate": ("edit", [{"error": "rate"}]),
    "429-quota": ("edit", [{"error": "quota"}]),
    "401": ("edit", [{"error": "auth"}]),
}


def prepare(root: Path, url: str, bin_dir: Path) -> dict[str, str]:
    """Create a home and a repository under root; return the CLI's whole environment."""
    files = {
        "home/.gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
        "home/.codex/config.toml": f'openai_base_url = "{url}/v1"\n[analytics]\nenabled = false\n',
        "home/.gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
        "home/no-tools.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
        "repo/AGENTS.md": "Keep changes small.\n",
        "repo/Makefile": "test:\n\t@echo tests passed\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "tmp").mkdir()
    env = {
        "HOME": str(root / "home"),
        "TMPDIR": str(root / "tmp"),
        "PATH": f"{bin_dir}:{SYSTEM_PATH}",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CODEX_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
    }
    for command in ("init -q", "add -A", "commit -qm init"):
        subprocess.run(["git", *command.split()], cwd=root / "repo", env=env, check=True)
    return env


def record(name: str, root: Path, bin_dir: Path, out: Path) -> None:
    """Run one scenario. Must already be inside the namespace."""
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run: this network namespace has more than loopback")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    cli, _, scenario = name.partition("-")
    mode, steps = SCENARIOS[scenario]
    argv = [word.format(root=root) for word in shlex.split(ARGV[cli][mode])]
    server = ScriptedModel(0, json.loads(json.dumps(steps).replace("{root}", str(root))))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = prepare(root, f"http://127.0.0.1:{server.server_port}", bin_dir)

    def run(command: list[str], stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, input=stdin, cwd=root / "repo", env=env, capture_output=True, text=True, timeout=TIMEOUT_S
        )

    def scrub(text: str) -> str:
        for old, new in (
            (f"{root}/home", "/home/user"),
            (str(root), ""),
            (str(root).replace("/", "-").replace("_", "-"), ""),  # Claude's project folder names
            (str(bin_dir.parent), "/home/user/node_modules"),
        ):
            text = text.replace(old, new)
        return text

    started = time.monotonic()
    done = run(argv, "Do the task.")
    summary = (
        f"argv: {shlex.join(argv)}\nexit: {done.returncode}\nseconds: {time.monotonic() - started:.1f}\n"
        f"git status: {run(['git', 'status', '--short', '--ignored']).stdout.splitlines()}\n"
        f"stderr:\n{done.stderr}"
    )
    (out / f"{name}.ndjson").write_text(scrub(done.stdout))
    (out / f"{name}.txt").write_text(scrub(summary))
    print(f"{name}: exit {done.returncode}", flush=True)


def isolate(name: str, bin_dir: Path, out: Path) -> int:
    """Re-run this script for one scenario in fresh network and pid namespaces."""
    with tempfile.TemporaryDirectory() as root:
        unshare = ["env", "-i", f"PATH={SYSTEM_PATH}", "unshare", "--net", "--pid", "--kill-child", "--mount-proc"]
        options = ["--inside", root, "--bin-dir", str(bin_dir), "--out", str(out), name]
        return subprocess.run([*unshare, sys.executable, "-B", __file__, *options]).returncode


def main() -> int:
    known = [f"{cli}-{scenario}" for cli in ARGV for scenario in SCENARIOS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin-dir", type=Path, required=True, help="folder holding claude, codex and gemini")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", default=known, help="CLI-SCENARIO (default: all)")
    args = parser.parse_args()
    if unknown := sorted(set(args.names) - set(known)):
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    bin_dir, out = args.bin_dir.absolute(), args.out.absolute()
    if args.inside:
        record(args.names[0], args.inside, bin_dir, out)
        return 0
    out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        return int(any(list(pool.map(lambda name: isolate(name, bin_dir, out), args.names))))


if __name__ == "__main__":
    sys.exit(main())
