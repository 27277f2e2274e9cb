"""Ticks of the driver, and the runs that they leave in the background."""

import json
import shlex
from datetime import timedelta

from busdev_runner import Clock
from harness.flows import add_tasks, prepare
from harness.sandbox import until
from harness.tasks import add_feature


def tick(repo, *args, wait=True, **options):
    """One tick's `data`. By default, what it dispatched has ended."""
    result = repo.ok("drive", *args, **options)
    assert result.out.count("\n") == 1
    assert list(result.json) == ["ok", "data", "duration_ms"]
    if wait and "dispatched run" in result.err:
        settled(repo)
    return result.json["data"]


def night(repo, *args, until="idle", **options):
    """The `data` of each tick of a `drive --until`."""
    return [json.loads(line)["data"] for line in repo.ok("drive", "--until", until, *args, **options).out.splitlines()]


def plan_milestone(repo):
    """Three features with a task each. The last depends on the first."""
    repo.ok("milestone", "create", "v1")
    for name, options in (("Left", ()), ("Right", ()), ("Last", ("--depends", "F1"))):
        add_tasks(repo, name.lower(), feature_id=add_feature(repo, name, "--milestone", "v1", *options))


def settled(repo):
    until(lambda: not list(repo.root.glob(".*/.dev-driver.lock")), "the dispatched run to end")


def add_active_feature(repo, name, *task_names, options=()):
    feature = add_feature(repo, name, *options)
    add_tasks(repo, *task_names, feature_id=feature)
    repo.ok("feature", "update", feature, "active")
    repo.commit(message=f"Start {name}")
    return feature


class Door:
    """Holds a stub agent until the test lets it go."""

    def __init__(self, repo):
        self.reached, self.opened = repo.root.parent / "reached", repo.root.parent / "opened"
        reached, opened = shlex.quote(str(self.reached)), shlex.quote(str(self.opened))
        # It gives up in the end, so that a failed test leaves no process behind.
        self.shell = f"touch {reached}; for _ in $(seq 2400); do test -e {opened} && break; sleep 0.05; done"

    def wait(self):
        until(self.reached.exists, "the agent to start")

    def open(self):
        self.opened.touch()


def notifying_repo(sandbox):
    """A project whose `notify` script writes down what `told` gives."""
    repo = sandbox.repo()
    repo.script("tell", f'echo "$BUS_DEV_REASON" >> {shlex.quote(str(sandbox.root / "told"))}')
    return prepare(repo, {".bus/dev.yml": "notify: tell\n"})


def told(repo):
    path = repo.root.parent / "told"
    return path.read_text().splitlines() if path.exists() else []


class Later(Clock):
    def __init__(self, **delta):
        self.delta = timedelta(**delta)

    def now(self):
        return super().now() + self.delta
