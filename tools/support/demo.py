"""Build a small project with a missing feature, and let the `bus-dev` of this interpreter add it."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import busdev_agentbridge as bridge

STAND_IN = Path(__file__).with_name("stand_in.py")
ABOUT_STAND_IN = "The agent is a scripted stand-in: no model is called. `tools/demo --agent claude` uses a real one."
# The stand-in needs no confining, and its PATH has no bubblewrap.
SETTINGS = "sandbox: off\nexecutors:\n  - {name: stand-in, agent: claude, tier: capable-3}\n"
PROJECT = {
    ".gitignore": "__pycache__/\n",
    "README.md": """\
# greeter

`greet("Ada")` gives `Hello, Ada!`, and `farewell("Ada")` gives `Goodbye, Ada!`.

Test with `python3 -m unittest`.
""",
    ".bus/dev/test.sh": '#!/bin/sh\nexec python3 -m unittest "$@"\n',
    "greeter.py": 'def greet(name):\n    return f"Hello, {name}!"\n',
    "test_greeter.py": """\
import unittest

import greeter


class GreeterTest(unittest.TestCase):
    def test_greet(self):
        self.assertEqual(greeter.greet("Ada"), "Hello, Ada!")
""",
}
WEAK_ASSERTION = 'assertIn("Ada", greeter.greet("Ada"))'
TEST_OF_SPACES = """
    def test_spaces(self):
        self.assertEqual(greeter.greet(" Ada "), "Hello, Ada!")
"""
GIT_CONFIG = {"user.name": "bus-dev demo", "user.email": "demo@example.com", "commit.gpgsign": "false"}


class Demo:
    """A scratch project, and an environment in which only the chosen agent can run."""

    def __init__(self, folder: Path, agent: str | None, stand_in: Path = STAND_IN, settings: str = SETTINGS) -> None:
        self.root, self._bin = folder / "greeter", folder / "bin"
        self.about_agent = f"The agent is the real {agent}, which spends tokens." if agent else ABOUT_STAND_IN
        self._bin.mkdir(parents=True)
        self._program("bus-dev", Path(sys.executable).with_name("bus-dev"))
        self._program("python3", sys.executable)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "BUS_"))}
        self.env = inherited if agent else {"HOME": str(folder), "TERM": inherited.get("TERM", "dumb")}
        path = f"{self._bin}:{os.environ['PATH']}" if agent else str(self._bin)
        self.env |= {"PATH": path, "BUS_CONFIG_DIR": str(folder), "GIT_PAGER": "cat"}
        self.env["BUS_AGENT"] = agent or "stand-in"
        files = dict(PROJECT)
        if not agent:
            for name in ("cat", "git", "grep", "ls", "sh"):
                self._program(name, shutil.which(name) or name)
            self._program("claude", sys.executable, "-I", stand_in)
            files[".bus/dev.yml"] = settings
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        (self.root / ".bus/dev/test.sh").chmod(0o755)
        config = [f"git config {key} '{value}'" for key, value in GIT_CONFIG.items()]
        for command in ("git init -q -b main", *config, "git add -A", "git commit -qm 'Add a greeting'"):
            self._run(command)

    def show(self, title: str, command: str, code: int = 0) -> None:
        """Run a command in the project as a person would type it."""
        print(f"\n== {title}\n$ {command}", flush=True)
        self._run(command, code)

    def _run(self, command: str, code: int = 0) -> None:
        done = subprocess.run(shlex.split(command), cwd=self.root, env=self.env, stdin=subprocess.DEVNULL)
        if done.returncode != code:
            sys.exit(f"demo: error: `{command}` exited {done.returncode} in {self.root}")

    def _program(self, name: str, *argv: str | Path) -> None:
        (self._bin / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, argv))} "$@"\n')
        (self._bin / name).chmod(0o755)


def verify(demo: Demo) -> None:
    """Two fixes of one bug, judged with no agent."""
    code, tests = (demo.root / name for name in ("greeter.py", "test_greeter.py"))
    code.write_text(PROJECT[code.name].replace("{name}!", "{name.strip()}"))
    tests.write_text(PROJECT[tests.name].replace('assertEqual(greeter.greet("Ada"), "Hello, Ada!")', WEAK_ASSERTION))
    demo.show("Someone strips the spaces from a name, loses the `!`, and weakens the test", "git diff -U0")
    demo.show("The tests pass", "python3 -m unittest")
    demo.show("bus-dev catches it", "bus-dev verify", code=3)
    code.write_text(PROJECT[code.name].replace("{name}", "{name.strip()}"))
    tests.write_text(PROJECT[tests.name] + TEST_OF_SPACES)
    demo.show("A real fix", "git diff -U0")
    demo.show("bus-dev names the test that proves it", "bus-dev verify --require proven")
    demo.show("It is committed", "git commit -qam 'Strip the spaces from a name'")


def change(demo: Demo) -> None:
    """From a verdict on a person's work, to a sentence that becomes a verified branch, a revision, and main."""
    verify(demo)
    print(f"\nThat needed no agent. {demo.about_agent}")
    demo.show("The README promises a farewell that the code lacks", "cat README.md greeter.py")
    demo.show("One sentence becomes a branch", "bus-dev do 'Add farewell(), as the README describes it'")
    demo.show("The same agent goes on", "bus-dev revise 'Let the name be left out'")
    demo.show("It lands on main", "bus-dev accept")
    demo.show("The commits", "git log --stat -2")


def cycle(demo: Demo) -> None:
    """From specification to commit."""
    demo.show("The README promises a farewell that the code lacks", "cat README.md greeter.py")
    demo.show("One command takes it from specification to commit", "bus-dev cycle")
    demo.show("The plan", "cat PLAN.md")
    demo.show("The diff", "git diff HEAD~ -- *.py")
    demo.show("The tests", "python3 -m unittest -v")
    demo.show("The commit", "git log -1 --stat")


def flow(demo: Demo) -> None:
    """From one sentence to verified, committed tasks."""
    idea = "--var 'idea=Greet people in Finnish and French too'"
    demo.show("One sentence becomes a feature and its tasks", f"bus-dev flow run idea {idea} --auto --approve-taste")
    demo.show("The tasks", "bus-dev task list")
    demo.show("Two at a time, each is built and proved", "bus-dev task run --feature F1 --auto --worktree -j 2")
    demo.show("The docs catch up", "bus-dev flow run wrapup")
    demo.show("Where the project stands", "bus-dev status")
    demo.show("The tests", "python3 -m unittest -v")
    demo.show("The commits", "git log --oneline")


def shell(demo: Demo) -> None:
    """For trying it by hand."""
    path, settings = demo.root.with_name("shell"), [f"{name}={value}" for name, value in demo.env.items()]
    command = shlex.join([shutil.which("env") or "env", "-i", *settings, "PS1=$ ", "/bin/sh"])
    path.write_text(f"#!/bin/sh\ncd {shlex.quote(str(demo.root))} && exec {command}\n")
    path.chmod(0o755)
    print(f"{path} starts a shell there, with the same agent.")


def night(folder: Path, *, browse: bool) -> None:
    """A night's work, on the page."""
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from support import demo_night

    demo = Demo(folder, None, demo_night.STAND_IN, demo_night.SETTINGS)
    del demo.env["BUS_AGENT"]
    demo_night.serve_a_night(demo.root, demo.env, browse=browse)
    print(f"\nThe project is in {demo.root}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/demo", description="Show bus-dev at work on a scratch project.")
    parser.add_argument(
        "--agent", choices=bridge.runtime_names(), help="use this real agent, at your cost (default: a stand-in)"
    )
    parser.add_argument("--in", dest="folder", type=Path, help="a new folder to work in (default: a temporary one)")
    stories = parser.add_mutually_exclusive_group()
    stories.add_argument(
        "--cycle", action="store_true", help="run the steps from specification to commit, instead of `do`"
    )
    stories.add_argument("--flow", action="store_true", help="go from an idea to verified tasks, instead of `do`")
    stories.add_argument(
        "--set-up", action="store_true", help="only make the project, and a script that starts a shell in it"
    )
    stories.add_argument("--ui", action="store_true", help="do a night's work with the stand-in, and serve its page")
    parser.add_argument("--no-open", action="store_true", help="with --ui, start no browser")
    options = parser.parse_args()
    if options.ui and options.agent:
        parser.error("--ui works with the stand-in only")
    if not shutil.which("git"):
        sys.exit("demo: error: git is not on PATH")
    if options.folder and options.folder.exists():
        parser.error(f"{options.folder} already exists")
    if options.agent and not bridge.find_runtime(options.agent, os.environ):
        sys.exit(f"demo: error: {options.agent} is not on PATH\nhint: see {bridge.install_page(options.agent)}")
    folder = (options.folder or Path(tempfile.mkdtemp(prefix="bus-dev-demo-"))).resolve()
    if options.ui:
        print(ABOUT_STAND_IN)
        night(folder, browse=not options.no_open)
        return
    demo = Demo(folder, options.agent)
    story = flow if options.flow else cycle if options.cycle else shell if options.set_up else change
    if story is not change:
        print(demo.about_agent)
    story(demo)
    print(f"\nThe project is in {demo.root}")


if __name__ == "__main__":
    main()
