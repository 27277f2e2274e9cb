"""Seeded sequences of commands, the user's Git operations and kills. SEQUENCES=1000 plays more than the sample."""

import itertools
import os
import random
import shlex
import signal
import sys

import pytest

from harness.changes import feature, on_revision, ready
from harness.flows import worktrees

SEQUENCES = int(os.environ.get("SEQUENCES", "6"))
STEPS = 6
ENDED = ("landed", "reverted", "rejected", "done")


def killed(repo, words, moment):
    """Run a command in a fork, which dies before the process or the connection with this number."""
    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    count = itertools.count()

    def hear(event, _):
        if event in ("subprocess.Popen", "sqlite3.connect") and next(count) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(hear)
        repo.run(*words)
    finally:
        os._exit(0)


class Life:
    def __init__(self, repo, seed):
        self.repo = repo
        self.random = random.Random(seed)
        self.names = (f"part{number}" for number in itertools.count())
        self.mine = []
        self.log = []

    def command(self, *words):
        if self.random.random() < 0.3:
            moment = self.random.randrange(400 if words[0] in ("do", "revise") else 100)
            self.log.append((words, f"killed at {moment}"))
            killed(self.repo, words, moment)
        else:
            self.follow(words)

    def follow(self, words):
        """Exit 3 is a repair that waits to be seen."""
        result = self.repo.run(*words)
        self.log.append((words, result.code))
        assert result.code in (0, 3), f"{self.log}\n{result.err}"

    def inbox(self):
        """Also holds that the three commands agree on each change's state."""
        inbox = self.repo.ok("status", "--json").json["inbox"]
        states = self.states()
        report = self.repo.ok("report", "--json").json
        assert {one["run"]: one["state"] for one in inbox} == {
            run: state for run, state in states.items() if state not in ENDED
        }, self.log
        for one in (*report["landed"], *report["waiting"], *report["needs_person"]):
            assert one["state"] == states[one["run"]], self.log
        assert {one["run"] for one in (*report["waiting"], *report["needs_person"])} == {one["run"] for one in inbox}
        return inbox

    def states(self):
        return {run["id"]: run["state"] for run in self.repo.ok("runs", "--json", "--limit=99").json if run["state"]}

    def do(self, inbox):
        name = next(self.names)
        self.repo.agents.on("implement", containing=f"Add {name}.", write=feature(name))
        parents = [one["run"] for one in inbox if one["state"] == "ready"]
        options = self.random.choice([[], [], ["--accept"], *(["--on", str(run)] for run in parents)])
        self.command("do", f"Add {name}.", *options)

    def answer(self, inbox):
        entry = self.random.choice(inbox)
        words = shlex.split(self.random.choice(entry["commands"]))[1:]
        if words[0] == "revise":
            name = next(self.names)
            words[-1] = f"Add {name} too."
            on_revision(self.repo.agents, words[-1], write=feature(name) | self.never_begun(entry["run"]))
        self.command(*words)

    def never_begun(self, run):
        """The files of a request that was killed before any agent had it. The revision's agent gets both."""
        name = self.repo.ledger().run(run).command.removeprefix("do Add ").removesuffix(".")
        was_asked = any(f"Add {name}." in call.prompt for call in self.repo.agents.calls())
        return {} if was_asked or not name.startswith("part") else feature(name)

    def revert(self, _):
        landed = [one["run"] for one in self.repo.ok("report", "--json").json["landed"]]
        if landed:
            self.command("reject", str(self.random.choice(landed)))

    def commit(self, _):
        self.mine.append(f"{next(self.names)}.txt")
        self.repo.write({self.mine[-1]: "mine\n"})
        self.repo.git("add", self.mine[-1])
        self.repo.git("commit", "-qm", f"Add {self.mine[-1]}", self.mine[-1])

    def use_git(self, inbox):
        branches = [one["branch"] for one in inbox if one["state"] == "ready" and "builds on" not in one["why"]]
        if not branches or self.repo.status():
            return
        branch = self.random.choice(branches)
        lines = self.random.choice(
            [
                [f"branch -m {branch} bus-dev/{next(self.names)}"],
                [f"merge -q --no-edit {branch}"],
                [f"merge -q --squash {branch}", "commit -qm Squashed"],
                [f"rebase -q main {branch}", "switch -q main"],
                [f"rebase -q main {branch}", "switch -q main", f"merge -q {branch}"],
                [f"switch -q {branch}", "commit -q --allow-empty -m More", "switch -q main"],
                [f"switch -q {branch}", "merge -q --no-edit main", "switch -q main"],
            ]
        )
        self.log.append(lines)
        for line in lines:
            self.repo.git(*line.split())

    def step(self):
        inbox = self.inbox()
        moves = [self.do, self.commit, self.revert] + [self.answer, self.answer, self.use_git] * bool(inbox)
        self.random.choice(moves)(inbox)

    def finish(self):
        """The first command that `status` offers must lead to an end."""
        for _ in range(4 * STEPS):
            if not (inbox := self.inbox()):
                return
            self.follow(shlex.split(inbox[-1]["commands"][0])[1:])
        pytest.fail(f"no end: {self.log}")


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_every_change_has_one_state_and_a_way_to_its_end(sandbox, seed):
    repo = ready(sandbox.repo())
    life = Life(repo, seed)
    life.do([])
    for _ in range(STEPS):
        life.step()
    life.finish()

    on_main = repo.git("ls-tree", "-r", "--name-only", "main").split()
    assert set(life.mine) <= set(on_main), life.log
    for run in repo.ok("runs", "--json", "--limit=99").json:
        if run["command"].startswith("do ") and run["state"]:
            file = f"src/{run['command'].split()[-1]}txt"
            assert (file in on_main) == (run["state"] == "landed"), life.log
    assert (repo.git("branch"), worktrees(repo), repo.status()) == ("* main", [], []), life.log
