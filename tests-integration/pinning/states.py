"""The states in which a release leaves a repository: each function makes one in a prepared project."""

import json

from harness import until
from harness.flows import add_tasks, item, prepare, teach, think
from harness.tasks import add_feature
from pinning.killing import HeldAgent, has_journal, kill_at_git

CALLING_AGENT = {"CLAUDECODE": "1"}
README = "# App\n"
SETTINGS = """\
checks: [test]
budget: {usd_per_day: 20, tokens_per_day: 5000000}
allow_network: [e2e]
on_violation: restore
worktree: {copy: [.env]}
"""
OWN_FLOW = """\
description: Write a note, ask, and commit it
vars: {topic: null}
start: write
states:
  write: {agent: note, require_change: true, save: said, ok: test}
  test: {run: "@check", ok: approve}
  approve: {gate: taste, ask: "Commit the note on {{topic}}?", ok: feature}
  feature: {run: "@lifecycle create {{said}}", ok: commit}
  commit: {run: "@snapshot -m 'Add a note on {{topic}}'", ok: done}
"""
STATES = {}


def state_in(table, set_up):
    """A decorator that adds a state to `table`. The state starts from a new repository as `set_up` leaves it."""

    def register(make):
        # With no template, none of Git's sample hooks is stored.
        table[make.__name__] = lambda sandbox: make(set_up(sandbox.repo(init=["--template="])))
        return make

    return register


state = state_in(STATES, lambda repo: prepare(repo, {".bus/dev.yml": SETTINGS, ".gitignore": ".env\n"}))


def ends_with(code, repo, *args, **options):
    result = repo.run(*args, **options)
    assert result.code == code, result.err


def tick(repo, *args):
    """One tick's `data`, once the run that it dispatched has ended."""
    data = repo.ok("drive", *args).json["data"]
    if data["action"] in ("feature_advanced", "wave_started") and not args:
        until(lambda: not (repo / ".bus/.dev-driver.lock").exists(), "the dispatched run to end")
    return data


def _active_feature(repo):
    add_tasks(repo, "one", feature_id=add_feature(repo))
    repo.ok("feature", "update", "F1", "active")
    repo.commit(message="Start the feature")


def _kill_during_implement(repo, start):
    """`start` gives the id of the bus-dev process. It and its agent are killed once the agent has written a file."""
    agent = HeldAgent(repo)
    teach(repo.agents, "one", write={"src/half.py": "# half\n"}, shell=agent.shell)
    agent.kill_with(start())


@state
def settled(repo):
    """Preferences, definitions, a milestone, a done task, one in testing with a verdict, and an open one."""
    for words in ("agent claude", "timeout 45m", "model-for @work opus-4.1", "env-for work COLOUR blue"):
        repo.ok("set", *words.split())
    repo.ok("pipeline", "set", "prefs", "mine", "work", "test")
    repo.ok("pipeline", "set", "repo", "ship", "test", "snapshot")
    repo.ok("action", "set", "note", stdin="Write a note.\n")
    repo.ok("milestone", "create", "First release")
    add_tasks(
        repo, "one", "two", ("three", "two"), feature_id=add_feature(repo, "Greetings", "--milestone", "first-release")
    )
    repo.ok("feature", "update", "F1", "active")
    repo.commit(message="Start the feature")
    repo.ok("task", "run", "1", "--auto")
    repo.ok("task", "update", "2", "wip")
    repo.write({"src/two.py": "pass\n"})
    repo.ok("task", "record", "2", "--solution-from-diff", "--transition", "testing")
    repo.ok("task", "update", "2", "--section", "Review", "--from-file", "-", stdin="No findings.")
    repo.ok("task", "verify", "2")


@state
def undoable(repo):
    """Run 1 changed a file that had the user's uncommitted edit, added one and deleted one. Run 2 set a file aside."""
    repo.write({"README.md": README + "Mine.\n"})
    repo.agents.on("work", write={"README.md": "# Theirs\n", "src/new.py": "new = 1\n"}, shell="rm src/app.py")
    repo.ok("work")
    repo.agents.on("plan", write={"PLAN.md": "- [ ] Greet\n", "stray.txt": "stray\n"})
    repo.ok("plan")


@state
def undo_killed(repo):
    """The journal of undoing run 1 is written, and not every file is back."""
    undoable(repo)
    kill_at_git(repo, has_journal("restore"), "undo", "1")


@state
def commit_killed(repo):
    """The task's commit is made, and the index does not have it yet."""
    add_tasks(repo, "one")
    is_committed = '"$GIT" cat-file -e HEAD:src/one.py'
    kill_at_git(repo, f"{has_journal('commit')} && {is_committed}", "task", "run", "1", "--auto")


@state
def gate_in_worktree(repo):
    add_tasks(repo, "one")
    repo.write({".env": "KEY=1\n"})
    ends_with(3, repo, "task", "run", "1", "--worktree")


@state
def parallel_batch(repo):
    add_tasks(repo, "one", "two")
    ends_with(3, repo, "task", "run", "--ready", "--worktree", "-j", "2")


@state
def batch_landed(repo):
    add_tasks(repo, "one", "two")
    repo.ok("task", "run", "--ready", "--auto", "--worktree", "-j", "2")


@state
def consent(repo):
    """The agent added to a file that holds the user's uncommitted edit."""
    add_tasks(repo, "one")
    repo.write({"README.md": README + "Mine.\n", "notes.txt": "private\n"})
    teach(repo.agents, "one", write={"src/one.py": "pass\n"}, shell="echo Theirs. >> README.md")
    ends_with(3, repo, "task", "run", "1", "--auto")


@state
def inline(repo):
    add_tasks(repo, "one")
    ends_with(3, repo, "task", "run", "1", "--auto", env=CALLING_AGENT)


@state
def nested(repo):
    """feature-dev waits for the gate of its inner flow, planning."""
    think(repo.agents)
    repo.agents.on("decompose", say=json.dumps({"tasks": [item("one")]}))
    add_feature(repo)
    repo.commit(message="Add the feature")
    ends_with(3, repo, "flow", "run", "feature-dev", "--var", "feature=F1", "--auto")


@state
def own_flow(repo):
    repo.commit({".bus/dev/flows/noting.yml": OWN_FLOW, ".bus/dev/note.txt": "Write a note on {{topic}}.\n"})
    repo.agents.on("note", write={"NOTE.md": "Cats.\n"}, say="Cat care")
    ends_with(3, repo, "flow", "run", "noting", "--var", "topic=cats")


@state
def killed(repo):
    add_tasks(repo, "one")
    repo.write({"notes.txt": "private\n"})
    _kill_during_implement(repo, lambda: repo.spawn("task", "run", "1", "--auto").pid)


@state
def failed(repo):
    """The checks still failed after two fixes, and the flow's files stay uncommitted."""
    add_tasks(repo, "one")
    teach(repo.agents, "one", write={"src/one.py": "pass\n", "BROKEN": ""})
    ends_with(1, repo, "task", "run", "1", "--auto")


@state
def dispatch_landed(repo):
    _active_feature(repo)
    tick(repo)


@state
def dispatch_out_of_quota(repo):
    _active_feature(repo)
    repo.agents.on("review", replay="429-quota")
    tick(repo)


@state
def dispatch_killed(repo):
    def start():
        repo.ok("drive")
        return json.loads(repo.read(".bus/.dev-driver.lock"))["pid"]

    _active_feature(repo)
    _kill_during_implement(repo, start)


@state
def dispatch_failed_twice(repo):
    _active_feature(repo)
    teach(repo.agents, "one", write={"src/wrong.py": "pass\n"}, exit=1)
    tick(repo)
    tick(repo)
