"""A project whose tasks the stub agents can carry out."""

import json

from harness.tasks import batch_item

# With a name, the proof that src/NAME.py was written; alone, the project's check.
TEST_SCRIPT = (
    'if [ $# -gt 0 ]; then test -f "src/$1.py"; else ! test -e BROKEN || { echo "BROKEN is here"; exit 1; }; fi'
)
PASS = json.dumps({"result": "pass", "findings": "- Nothing is blocking."})
FAIL = json.dumps({"result": "fail", "findings": "- blocking: src/app.py:1 greets nobody."})


def item(name, **fields):
    """A batch item for the task "Build NAME"."""
    return batch_item(f"Build {name}", [f"It exists. verify: `test {name}`"], key=name, **fields)


def teach(agents, name, **move):
    """What the stub does for the task "Build NAME": by default, the work."""
    agents.on("implement", containing=f'name: "Build {name}"', **(move or {"write": {f"src/{name}.py": "pass\n"}}))


def prepare(repo, files=None):
    repo.script("test", TEST_SCRIPT)
    repo.commit(files, "Add the check")
    repo.agents.on("review", say=PASS)
    repo.agents.on("assess", say=PASS)
    return repo


def add_tasks(repo, *names, **fields):
    """Commit a task for each name, or for each (name, dependency), and teach the stub to do it."""
    pairs = [(name, None) if isinstance(name, str) else name for name in names]
    batch = [item(name, dependencies=[needs] if needs else [], **fields) for name, needs in pairs]
    ids = repo.ok("task", "batch-create", "--file", "-", stdin=json.dumps(batch)).out.split()
    for name, _ in pairs:
        teach(repo.agents, name)
    repo.commit(message="Add tasks")
    return ids


def statuses(repo, kind="task"):
    return [entry["status"] for entry in repo.ok(kind, "list", "--json").json]


def worktrees(repo):
    """The linked worktrees' folders."""
    lines = repo.git("worktree", "list", "--porcelain").splitlines()
    return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")][1:]


def define(repo, name, *states, variables="{}"):
    start = states[0].partition(":")[0]
    text = f"vars: {variables}\nstart: {start}\nstates:\n" + "".join(f"  {state}\n" for state in states)
    repo.commit({f".bus/dev/flows/{name}.yml": text})


def think(agents, **discovery):
    agents.on("discovery", say="Here it is:\n" + json.dumps({"title": "Greetings", "summary": "Say hi.", **discovery}))
    agents.on("criteria", say=json.dumps({"goal": "Greet.", "scope": "In: all.", "criteria": ["It greets."]}))
    agents.on("design", say="One module a greeting.")
    batch = {"tasks": [item("one"), item("two"), item("three", dependencies=["one"])]}
    agents.on("decompose", say=f"```json\n{json.dumps(batch, indent=1)}\n```")
    agents.on("learnings", say="## Today — Task 0001\n\n- **Gotcha:** none.")
    for name in ("one", "two", "three"):
        teach(agents, name)


def waiting_at(repo):
    return [flow["state"] for flow in repo.ok("flow", "status", "--json").json[0]["flows"] if flow["waiting_for"]]
