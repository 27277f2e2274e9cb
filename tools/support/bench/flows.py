"""Whole flows, with an agent and a check that answer at once: what they take, and what they start."""

import json
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

from support.bench import takt
from support.bench.lab import Cost, Lab, medians
from support.bench.table import Row, against, in_starts

_TASK = {
    "name": "Add it",
    "background": "It is missing.",
    "acceptance_criteria": ["It is there. verify: `test`"],
    "design": "One file.",
    "plan": "Write the test, then the file.",
}
_ANSWERS = {
    "review": json.dumps({"result": "pass", "findings": "- Nothing is blocking.", "message": "Add it"}),
    "discovery": json.dumps({"title": "A thing", "summary": "Add a thing.", "needs_design": True}),
    "criteria": json.dumps({"goal": "Have it.", "scope": "One thing.", "criteria": ["It is there."]}),
    "design": "One file.",
    "decompose": json.dumps({"tasks": [_TASK]}),
}
# It fails on the new test without the new code, so the change is proven.
_CHECK = '#!/bin/sh\necho >> "$HOME/checks"\n[ ! -f test_it.py ] || [ -f it.py ]\n'
_COUNTED = {
    "`do`": "do 'Add it'",
    "`task run`, one task": "task run 1 --auto",
    "`task run --worktree`": "task run 1 --auto --worktree",
    "`flow run idea`": "flow run idea --var 'idea=Add a thing' --auto --approve-taste",
}


def _say(answer: str) -> str:
    return "printf '%s\\n' " + shlex.quote(json.dumps({"type": "result", "is_error": False, "result": answer}))


def _agent() -> str:
    cases = "".join(f'*"# bus-dev: {name}"*) {_say(answer)} ;;\n' for name, answer in _ANSWERS.items())
    edit = f"echo \"it = $$\" > it.py; echo 'def test_it(): import it' > test_it.py; {_say('Done.')}"
    record = 'prompt=$HOME/prompts/$$; cat > "$prompt"'
    return f'#!/bin/sh\n{record}\ncase $(cat "$prompt") in\n{cases}*) {edit} ;;\nesac\n'


def _project(lab: Lab, name: str, count: int) -> Path:
    lab.write(lab.root, {"bin/claude": _agent()})
    (lab.root / "home/prompts").mkdir(exist_ok=True)
    files = {f"src/f{number}.py": f"value = {number}\n" for number in range(count)}
    return lab.repo(name, {**files, ".bus/dev/test.sh": _CHECK, "PLAN.md": "- [ ] Add it\n"})


def _with_a_task(lab: Lab, repo: Path) -> Path:
    lab.write(lab.root, {"batch.json": _ANSWERS["decompose"]})
    lab.once(repo, ["bus-dev", "task", "batch-create", "--file", lab.root / "batch.json"])
    for command in ("bus-dev task update 1 todo", "git add -A", "git commit -qm Plan"):
        lab.once(repo, command.split())
    return repo


def work(lab: Lab, scale: float) -> list[Row]:
    count = round(100 * scale)
    repo = _project(lab, "app", count)
    start, cost = medians(11, lab.bare_start, partial(lab.once, repo, ["bus-dev", "work"]))
    lab.expect("1 file changed")
    return [in_starts(f"`work`, {count} files", cost, start, 20)]


def do(lab: Lab, scale: float) -> list[Row]:
    count = round(100 * scale)
    original, copies = _project(lab, "app", count), iter(range(1000))

    def fresh() -> Path:
        """No result of a check is known there yet."""
        return shutil.copytree(original, lab.root / f"copy-{next(copies)}/app")

    def ours() -> Cost:
        cost = lab.once(fresh(), ["bus-dev", "do", "Add it"])
        lab.expect("proven")
        return cost

    if not (isolated := takt.isolation(lab)):
        print("TAKT is not run: `unshare` cannot give it a network namespace here.", file=sys.stderr)
        return [in_starts(f"`do`, {count} files", *medians(5, ours, lab.bare_start), 60)]
    cost, base = medians(5, ours, lambda: takt.one_task(lab, fresh(), isolated))
    return [against(f"`do`, {count} files", cost, "TAKT", base, 0.75, at_any_size=True)]


def waiting(lab: Lab, scale: float) -> list[Row]:
    """The implementer, the suite and the reviewer each take a while, and the base has a commit that is new."""
    seconds = 6 * scale
    (lab.root / "bin/bwrap").symlink_to(shutil.which("bwrap") or sys.exit("this row needs bubblewrap"))
    repo = _project(lab, "app", 100)
    # In the sandbox they cannot keep their logs in the home.
    agent = _agent().replace('prompt=$HOME/prompts/$$; cat > "$prompt"', f"sleep {seconds}")
    lab.write(lab.root, {"bin/claude": agent.replace('$(cat "$prompt")', "$(cat)")})
    lab.write(repo, {".bus/dev/test.sh": _CHECK.replace('echo >> "$HOME/checks"', f"sleep {seconds}")})
    rounds = iter(range(1000))

    def ours() -> Cost:
        lab.write(repo, {"README.md": f"{next(rounds)}\n"})
        for command in ("rm -q --ignore-unmatch it.py test_it.py", "add -A", "commit -qm More"):
            lab.once(repo, ["git", *command.split()])
        cost = lab.once(repo, ["bus-dev", "do", "Add it", "--accept"])
        lab.expect("1 commit, proven")
        return cost

    name = f"`do --accept`, with agents and a suite of {seconds:g} s"
    return [against(name, *medians(1, ours), "the three in a row", Cost(3 * seconds, 0), 1.25)]


def large(lab: Lab, scale: float) -> list[Row]:
    """The round to warm up is the first `do`, which writes the checkouts."""
    count = round(50_000 * scale)
    repo = _project(lab, "app", 0)
    lab.write(repo, {f"d{number // 100}/f{number}.txt": f"{number}\n" for number in range(count)})
    lab.once(repo, ["sh", "-c", "git add -A && git commit -qm Files && git repack -adq"])
    rounds = iter(range(1000))

    def checkout() -> Cost:
        return lab.once(repo, ["git", "worktree", "add", "-q", "--detach", f"../plain-{next(rounds)}"])

    def ours() -> Cost:
        cost = lab.once(repo, ["bus-dev", "do", "Add it"])
        lab.expect("proven")
        return cost

    cost, base = medians(1, ours, checkout)
    return [against(f"A second `do`, {count:,} files", cost, "`git worktree add`", base, 1)]


def verify(lab: Lab, scale: float) -> list[Row]:
    """The check answers at once, so all the time is what `verify` adds to its test runs."""
    count = round(100 * scale)
    original, copies = _project(lab, "app", count), iter(range(1000))
    lab.write(original, {"it.py": "it = 1\n", "test_it.py": "def test_it(): import it\n"})
    (lab.root / "bin/claude").unlink()

    def ours() -> Cost:
        cost = lab.once(shutil.copytree(original, lab.root / f"copy-{next(copies)}/app"), ["bus-dev", "verify"])
        lab.expect("proven")
        return cost

    return [against(f"`verify`, {count} files", *medians(5, ours), "a second", Cost(1, 0), 1, at_any_size=True)]


def task_verify(lab: Lab, scale: float) -> list[Row]:
    megabytes = round(200 * scale)
    repo = _with_a_task(lab, _project(lab, "app", 0))
    lab.once(repo, ["bus-dev", "task", "update", "1", "wip"])
    for number in range(megabytes):
        lines = (f"value_{number:03}_{line:05} = compute(first, second, {line:05});\n" for line in range(20_408))
        lab.write(repo, {f"src/f{number}.{'py' if number % 2 else 'js'}": "".join(lines)})
    # The last line of the diff, which shows that all of it was read.
    lab.write(repo, {"z.py": "import os  # type: ignore\n"})
    cost = lab.once(repo, ["bus-dev", "task", "verify", "1"], code=1)
    lab.expect("z.py:1 silences a check")
    name = f"`task verify`, a {megabytes} MB diff: {cost.megabytes:.0f} MB resident"
    return [Row(name, cost, "200 MB", cost.megabytes / 200, 1, at_any_size=True)]


def counts(lab: Lab) -> str:
    """A table of what each flow starts. Nothing is timed, since a script stands before git to count it."""
    home, git = lab.root / "home", (lab.root / "bin/git").resolve()
    (lab.root / "bin/git").unlink()
    lab.write(lab.root, {"bin/git": f'#!/bin/sh\necho >> "$HOME/gits"\nexec {shlex.quote(str(git))} "$@"\n'})
    lines = ["| Work | Agent calls | Prompt bytes | Runs of the checks | Git processes |", "|---|---|---|---|---|"]
    for number, (name, command) in enumerate(_COUNTED.items()):
        repo = _with_a_task(lab, _project(lab, f"app-{number}", 10))
        lab.write(home, {"checks": "", "gits": ""})
        lab.once(repo, ["bus-dev", *shlex.split(command)])
        prompts = [path.stat().st_size for path in (home / "prompts").iterdir()]
        shutil.rmtree(home / "prompts")
        checks, gits = ((home / log).stat().st_size for log in ("checks", "gits"))
        lines.append(f"| {name} | {len(prompts)} | {sum(prompts):,} | {checks} | {gits} |")
    return "\n".join(lines)
