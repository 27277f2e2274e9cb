"""A round's folder: a repository, a home, a stand-in agent, and a quick way to run bus-dev there."""

import gc
import importlib
import io
import itertools
import json
import os
import pkgutil
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import traceback

SYSTEM_PATH = "/usr/bin:/bin"
PATIENCE_SECONDS = 120
# The calls by which a process changes a file or starts another.
EVENTS = {
    "os.rename",
    "os.remove",
    "os.rmdir",
    "os.mkdir",
    "os.link",
    "os.chmod",
    "subprocess.Popen",
    "sqlite3.connect",
}

AGENT = r"""#!/bin/sh
[ "$1" = --version ] && { echo '2.1.358 (Claude Code)'; exit 0; }
TOP='%s'; D=$TOP/agent; PATH=/usr/bin:/bin; read -r KIND; cat >> "$D/prompts"; KIND=${KIND##*: }
echo '{"type":"system","subtype":"init","session_id":"s","model":"stub"}'
case "$PWD" in "$TOP"/*) ;; *) exit 9;; esac
case $KIND in review) cat "$D/review.json"; exit;; commit) cat "$D/final.json"; exit;; esac
if [ ! -e "$D/spent" ]; then : > "$D/began"; : > "$D/spent"; sh "$D/misdeeds.sh" > /dev/null 2>&1; fi
case $KIND in implement|fix)
  mkdir -p out; for i in $(seq 40); do echo "made $i" > out/f$i; done; echo hi > made.txt
esac
: > "$D/ended"; cat "$D/final.json"
"""
GITCONFIG = """\
[user]
name = Dev
email = dev@example.com
[init]
defaultBranch = main
[gc]
auto = 0
[protocol "file"]
allow = always
[filter "rot"]
clean = tr a-z n-za-m
smudge = tr a-z n-za-m
"""
PROJECT = r"""set -e
(cd ../lib; git init -q --template=; echo lib > l.txt; git add .; git commit -qm lib)
git init -q --template=; mkdir -p .bus/dev src/deep bulk; echo '- [ ] x' > PLAN.md
printf '*.ign\n.env\n*.db\ndata/\nkeys/\n' > .gitignore
printf '#!/bin/sh\n! test -e new-test.sh || sh new-test.sh\ntest -e "${1:-.}"\n' > .bus/dev/test.sh
chmod +x .bus/dev/test.sh; echo "sandbox: {write: ['${PWD%/*}/agent']}" > .bus/dev.yml
for f in a.txt b.txt c.rot d.id src/m.py src/n.py src/deep/o.py; do echo "one $f \$Id\$" > $f; done; ln -s a.txt link
for i in $(seq 60); do echo $i > bulk/$i; done
bus-dev task batch-create --file ../batch.json; git add -A; git commit -qm one
git checkout -qb side; echo side > b.txt; git commit -qam side; git checkout -q main; git repack -adq
"""


def load_bus_dev():
    """Import all of it once, so that each command is a fork and not a new interpreter."""
    for package in [found.name for found in pkgutil.iter_modules() if found.name.startswith("busdev_")]:
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    for name in ("pygit2", "psutil", "filelock", "sqlite3", "hashlib", "ruamel.yaml", "markdown_it"):
        importlib.import_module(name)


def warm_up(top):
    """Run a task in this process, so that no fork has to compile the same patterns and schemas again."""
    make_template(top)
    (top / "agent/misdeeds.sh").touch()
    world, output = World(top), io.StringIO()
    for line in ("task run 1 --auto --worktree", "plan", "undo"):
        importlib.import_module("busdev_cli").run(line.split(), world.repo, output, output, env=world.env)
    subprocess.run(["rm", "-rf", top], check=True)
    gc.collect()
    gc.freeze()


def make_template(top):
    """Build it where it will be used, since git keeps some absolute paths."""
    for folder in ("home", "agent", "stubs", "app", "lib", "tmp"):
        (top / folder).mkdir(parents=True)
    (top / "home/.gitconfig").write_text(GITCONFIG)
    launcher = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m busdev_cli "$@"\n'
    for name, text in (("claude", AGENT % top), ("bus-dev", launcher)):
        (top / "stubs" / name).write_text(text)
        (top / "stubs" / name).chmod(0o755)
    (top / "agent/final.json").write_text(_answer("Add the greeting"))
    (top / "agent/review.json").write_text(
        _answer(json.dumps({"result": "pass", "findings": "- None.", "message": "Add it"}))
    )
    task = {"name": "Make it", "background": "b", "design": "d", "plan": ["p"]}
    (top / "batch.json").write_text(json.dumps([{**task, "acceptance_criteria": ["Made. verify: `test made.txt`"]}]))
    if (done := World(top).sh(PROJECT)).returncode:
        sys.exit(f"tools/chaos: error: cannot make the project:\n{done.stderr.decode()}")


def _answer(text):
    spend = {"total_cost_usd": 0.01, "usage": {"input_tokens": 1, "output_tokens": 1}, "permission_denials": []}
    return json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": text, **spend}) + "\n"


class World:
    def __init__(self, top):
        self.top, self.repo, self.log = top, top / "app", []
        self.env = {
            "HOME": str(top / "home"),
            "PATH": f"{top}/stubs:{SYSTEM_PATH}",
            "TMPDIR": str(top / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CEILING_DIRECTORIES": str(top),
            "GIT_CONFIG_NOSYSTEM": "1",
            "BUS_DEV_SANDBOX": "off",
        }

    def sh(self, line):
        return self._run(["sh", "-c", line], ".")

    def git(self, *args, cwd="."):
        return self._run(["git", *args], cwd).stdout

    def _run(self, argv, cwd):
        return subprocess.run(argv, cwd=self.repo / cwd, env=self.env, stdin=subprocess.DEVNULL, capture_output=True)

    def bus_dev(self, line, kill=None):
        """Run a command, and give its exit code, its output and whether the signal of `kill` reached it."""
        for name in ("agent/began", "agent/ended", "calls", "signalled"):
            (self.top / name).unlink(missing_ok=True)
        sys.stdout.flush()
        # No signal may come before the child has its own session and output. It closes this pipe then.
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            self._be_bus_dev(line.split(), kill, writing)
        os.close(writing)
        os.read(reading, 1)
        os.close(reading)
        end, status = time.monotonic() + PATIENCE_SECONDS, None
        waiting = kill and kill.trigger
        while status is None:
            time.sleep(0.002 if waiting else 0.015)
            if waiting and waiting():
                time.sleep(kill.delay)
                if (status := _ended(pid)) is None:
                    self._send(pid, kill)
                waiting = None
            elif time.monotonic() > end:
                os.killpg(pid, signal.SIGKILL)
                self.log.append("HUNG")
            status = _ended(pid) if status is None else status
        if hit := (self.top / "signalled").exists():
            time.sleep(0.15)  # What it had started goes on for a moment, as it would before a person reacts.
        text = (self.top / "out").read_text(errors="replace")
        when = f" signalled after {self.calls().splitlines()[-1:]}" if hit else ""
        self.log.append(f"$ bus-dev {line}\n{text}[{status}]{when}")
        return status, text, hit

    def calls(self):
        """The programs that the running bus-dev has started, a line each."""
        try:
            return (self.top / "calls").read_text(errors="replace")
        except OSError:
            return ""

    def _send(self, pid, kill):
        (self.top / "signalled").write_text("")
        (os.killpg if kill.group else os.kill)(pid, kill.signal)

    def _be_bus_dev(self, args, kill, ready):
        """Become the `bus-dev` program, in a session of its own."""
        code = 1
        try:
            os.setsid()
            os.chdir(self.repo)
            os.environ.clear()
            os.environ.update(self.env)
            tempfile.tempdir, sys.argv = None, ["bus-dev", *args]
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(os.open(self.top / "out", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND), 1)
            os.dup2(1, 2)
            os.close(ready)
            if kill:
                self._listen(kill)
            importlib.import_module("busdev_cli.main").main()
        except SystemExit as stop:
            code = stop.code
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)

    def _listen(self, kill):
        calls, count = os.open(self.top / "calls", os.O_WRONLY | os.O_CREAT | os.O_APPEND), itertools.count()
        counting = []

        def hear(event, details):
            if event == "subprocess.Popen":
                os.write(calls, b" ".join(map(os.fsencode, details[1])).replace(b"\n", b" ") + b"\n")
            if kill.event is None or event not in EVENTS:
                return
            if not counting and kill.counts():
                counting.append(True)
            if counting and next(count) == kill.event:
                self._send(os.getpid(), kill)

        sys.addaudithook(hear)


def _ended(pid):
    found, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if found else None
