"""`bus-dev ui` as a process, and work for it to show."""

from busdev_runner.ledger.ledger import Ledger
from busdev_workflows.flows.progress import stored_flows
from harness.changes import ready

# Markup, and escapes that would colour a terminal and set its title.
HOSTILE = "<img src=x onerror=\"document.title='owned'\"><b id=owned>\x1b[31mred\x1b]0;t\x07"
TWO_GATES = """\
description: Ask twice
start: first
states:
  first: {gate: irreversible, ask: "Go on?", ok: second}
  second: {gate: irreversible, ask: "Go on?", ok: mark}
  mark: {run: "mark", ok: done}
"""


class Server:
    def __init__(self, repo, port=0):
        self.process = repo.spawn("ui", "--no-open", f"--port={port}")
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        self.origin, _, self.token = self.url.removesuffix("/").rpartition("/")
        self.port = int(self.origin.rpartition(":")[2])


def at_the_first_of_two_gates(repo):
    """Run 1 waits. Past both gates it makes the file `marked`."""
    repo.script("mark", "touch marked")
    ready(repo, {".bus/dev/flows/twice.yml": TWO_GATES})
    assert repo.run("flow", "run", "twice").code == 3


def flows(repo):
    return stored_flows(Ledger(repo / ".git/bus-dev"), 1)


def states(repo):
    return [flow.point.state for flow in flows(repo)]
