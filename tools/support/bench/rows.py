"""What is measured. Each function builds its input at `scale` of the full size."""

import json
import math
import shutil
import sys
from functools import partial
from pathlib import Path

from support.bench.flows import do, large, task_verify, verify, waiting, work
from support.bench.lab import Cost, Lab, medians
from support.bench.pages import project_with_history, served
from support.bench.table import Row, against, in_starts

_SECTIONS = "".join(
    f"### {name}\n\n{'A sentence of ordinary length. ' * 6}\n\n" for name in ("Background", "Design", "Plan")
)
_CRITERIA = "### Acceptance Criteria\n\n- [ ] It works. verify: `test`\n"
_DATES = 'created_at: "2026-01-01T00:00:00.000Z"\nupdated_at: "2026-01-01T00:00:00.000Z"\n'


def _definitions(count: int) -> dict[str, str]:
    kinds = [("sh", "#!/bin/sh\nsleep 1\n"), ("yml", "- d0\n- stage\n- commit\n"), ("txt", "Tidy {{MODULE_NAME}}.\n")]
    return {f".bus/dev/d{number}.{kinds[number % 3][0]}": kinds[number % 3][1] for number in range(count)}


def start(lab: Lab, scale: float) -> list[Row]:
    count = round(20 * scale)
    repo, lines = lab.repo("app", _definitions(count)), ["--help", "list", "context", "pipeline preview d1"]
    commands = [["pre-commit", "--help"], *(["bus-dev", *line.split()] for line in lines)]
    bare, base, *costs = medians(21, lab.bare_start, *(partial(lab.once, repo, command) for command in commands))
    lab.expect("d0\nstage\ncommit\n")
    names = [f"`{line.removesuffix(' d1')}`, {count} definitions" for line in lines]
    return [
        row
        for name, cost in zip(names, costs, strict=True)
        for row in (
            against(name, cost, "`pre-commit --help`", base, 1),
            in_starts(name, cost, bare, 5.5 if "list" in name else 5),
        )
    ]


def contract(lab: Lab, scale: float) -> list[Row]:
    count = round(50_000 * scale)
    repo = lab.repo("app", {f"d{number // 100}/f{number}.txt": f"{number}\n" for number in range(count)})

    def step() -> Cost:
        memory = lab.once(repo, [sys.executable, "-I", Path(__file__).with_name("contract.py")]).megabytes
        return Cost(float(lab.output().split("seconds ")[1].split()[0]), memory)

    def first_step() -> Cost:
        """Nothing that an earlier step found out about the index holds any more."""
        lab.once(repo, ["git", "commit", "-qam", "Step"])
        return step()

    status, name = partial(lab.once, repo, ["git", "status"]), f"The contract of a step, {count:,} files"
    base, cost = medians(9, status, step)
    lab.write(repo, {".gitattributes": "* text=auto\n"})
    lab.once(repo, ["sh", "-c", "git add -A && git commit -qm Attributes"])
    text_base, text_cost = medians(9, status, step)
    lab.once(repo, ["git", "repack", "-adq"])  # As in a clone. Git reads the size of a loose object far more slowly.
    first_base, first_cost = medians(9, status, first_step)
    return [
        against(name, cost, "`git status`", base, 4),
        against(f"{name}, `text=auto`", text_cost, "`git status`", text_base, 4),
        against(f"{name}, `text=auto`, after a commit", first_cost, "`git status`", first_base, 10),
    ]


def untracked(lab: Lab, scale: float) -> list[Row]:
    count = round(100_000 * scale)
    end = json.dumps({"type": "result", "is_error": False, "result": "Done."})
    lab.write(lab.root, {"bin/claude": f"#!/bin/sh\ncat >/dev/null\necho $$ >> README.md\necho '{end}'\n"})
    repo = lab.repo("app", {"README.md": "# App\n"})
    lab.write(repo, {f"d{number // 100}/f{number}.txt": f"{number}\n" for number in range(count)})
    # The round to warm up is the first `work`, which copies them all.
    base, cost = medians(3, *(partial(lab.once, repo, line.split()) for line in ("git status -uall", "bus-dev work")))
    lab.expect("1 file changed")
    name = f"A second `work`, {count:,} untracked files"
    return [against(name, cost, "`git status -uall`", base, 12)]


def _superproject(lab: Lab, count: int) -> Path:
    names = [f"module-{number:03}" for number in range(count)]
    for name in names:
        lab.repo(f"top/{name}", _definitions(3))
    entries = "".join(f'[submodule "{name}"]\npath = {name}\nurl = ./{name}\n' for name in names)
    return lab.repo("top", {".gitmodules": entries})


def each_check(lab: Lab, scale: float) -> list[Row]:
    count = round(150 * scale)
    top = _superproject(lab, count)
    one = partial(lab.once, top / "module-000", ["bus-dev", "list"])
    bare, base, cost = medians(9, lab.bare_start, one, partial(lab.once, top, ["bus-dev", "each", "--check", "d1"]))
    lab.expect(f"{count} modules")
    name = f"`each --check`, {count} modules"
    return [against(name, cost, "one `list`", base, 6), in_starts(name, cost, bare, 30)]


def each_jobs(lab: Lab, scale: float) -> list[Row]:
    count = round(32 * scale)
    (cost,) = medians(3, partial(lab.once, _superproject(lab, count), ["bus-dev", "each", "-j", "8", "d0"]))
    work = f"`each -j 8`, {count} one-second scripts"
    return [against(work, cost, "the ideal", Cost(math.ceil(count / 8), 0), 1.4)]


def _project(lab: Lab, count: int) -> Path:
    files = {".bus/dev/test.sh": "#!/bin/sh\n", ".bus/dev.yml": "budget: {usd_per_day: 10}\n"}
    for number in range(1, count // 10 + 1):
        head = f"---\nschema_version: 1\nid: F{number}\nname: Feature {number}\nstatus: active\n{_DATES}---\n\n"
        sections = "".join(f"## {name}\n\nText.\n\n" for name in ("Goal", "Scope", "Acceptance Criteria"))
        files[f"docs/features/F{number}_feature-{number}.md"] = head + sections
    for number in range(1, count + 1):
        fields = f"name: Piece {number}\nstatus: todo\nfeature_id: F{(number + 9) // 10}\ntags: [one, two]\n{_DATES}"
        files[f"docs/tasks/{number:04}_piece.md"] = f"---\nschema_version: 1\n{fields}---\n\n{_SECTIONS}{_CRITERIA}"
    return lab.repo("app", files)


def _backlog(lab: Lab, count: int) -> Path:
    config = (
        'project_name: "app"\nstatuses: ["To Do", "Done"]\nremote_operations: false\ncheck_active_branches: false\n'
    )
    files = {"backlog/config.yml": config}
    for number in range(1, count + 1):
        fields = (
            f"id: TASK-{number}\ntitle: Piece {number}\nstatus: To Do\nlabels: [one, two]\ncreated_date: '2026-01-01'\n"
        )
        files[f"backlog/tasks/task-{number} - Piece.md"] = f"---\n{fields}---\n\n{_SECTIONS}{_CRITERIA}"
    return lab.repo("peer", files)


def tasks(lab: Lab, scale: float) -> list[Row]:
    count = round(5000 * scale)
    repo, peer = _project(lab, count), _backlog(lab, count)
    lab.write(lab.root, {"bin/claude": "#!/bin/sh\n"})

    def listing(folder: Path, *command: str | Path) -> Cost:
        cost = lab.once(folder, command)
        lab.expect("Piece ", count)
        return cost

    def cold() -> Cost:
        shutil.rmtree(repo / ".bus" / ".tasks", ignore_errors=True)
        return warm()

    def tick() -> Cost:
        cost = lab.once(repo, ["bus-dev", "drive", "--dry-run"])
        lab.expect("feature_advanced")
        return cost

    def check() -> Cost:
        cost = lab.once(repo, ["bus-dev", "task", "check"])
        lab.expect(f"{count:,} tasks: ok")
        return cost

    warm = partial(listing, repo, "bus-dev", "task", "list")
    base, without = medians(5, partial(listing, peer, lab.peer("backlog"), "task", "list", "--plain"), cold)
    bare, cached, driven, checked = medians(7, lab.bare_start, warm, tick, check)
    return [
        against(f"`task list`, {count:,} tasks, warm cache", cached, "Backlog.md", base, 0.25),
        against(f"`task list`, {count:,} tasks, no cache", without, "Backlog.md", base, 1),
        in_starts(f"`task list`, {count:,} tasks, warm cache", cached, bare, 22),
        against(f"`task check`, {count:,} tasks", checked, "`task list`", cached, 3, at_any_size=True),
        against(f"`drive --dry-run`, {count // 10} features", driven, "`task list`", cached, 1.5),
    ]


def stream(lab: Lab, scale: float) -> list[Row]:
    megabytes = round(500 * scale)
    block = {"type": "tool_result", "tool_use_id": "t", "content": "x" * 1900}
    event = json.dumps({"type": "user", "message": {"content": [block]}})
    end = json.dumps({"type": "result", "is_error": False, "result": "Done.", "usage": {"input_tokens": 4242}})
    lines = megabytes * 1_000_000 // len(event) + 1
    lab.write(lab.root, {"bin/claude": f"#!/bin/sh\ncat >/dev/null\nyes '{event}' | head -n {lines}\necho '{end}'\n"})
    cost = lab.once(lab.repo("app", {"README.md": "# App\n"}), ["bus-dev", "work"])
    lab.expect("4,242 tokens")
    return [
        Row(f"A {megabytes} MB agent stream: {cost.megabytes:.0f} MB resident", cost, "120 MB", cost.megabytes / 120, 1)
    ]


def worktree(lab: Lab, scale: float) -> list[Row]:
    megabytes = round(300 * scale)
    repo = lab.repo("app", {"package.json": "{}", ".gitignore": "node_modules\n"})
    # As in a real one, most files are small and a few are large: 100 files and 1 MB to a package.
    sizes = [400] * 30 + [2_000] * 45 + [10_000] * 20 + [50_000] * 4 + [498_000]
    for package in range(megabytes):
        lab.write(repo / f"node_modules/p{package}", {f"d{n % 10}/f{n}.js": "x" * size for n, size in enumerate(sizes)})

    def copy() -> Cost:
        cost = lab.once(repo, ["cp", "-a", "node_modules", lab.root / "copy"])
        shutil.rmtree(lab.root / "copy")
        return cost

    def prepare() -> Cost:
        memory = lab.once(repo, [sys.executable, "-I", Path(__file__).with_name("worktree.py")]).megabytes
        lab.expect(f"files {100 * megabytes} ")
        return Cost(float(lab.output().split("seconds ")[1].split()[0]), memory)

    base, cost = medians(5, copy, prepare)
    return [against(f"Preparing a worktree, {megabytes} MB of `node_modules`", cost, "`cp -a`", base, 1.5)]


def sandbox(lab: Lab, scale: float) -> list[Row]:
    count = round(1000 * scale)
    (lab.root / "bin/bwrap").symlink_to(shutil.which("bwrap") or sys.exit("this row needs bubblewrap"))
    end = json.dumps({"type": "result", "is_error": False, "result": "Done.", "usage": {"input_tokens": 4242}})
    lab.write(lab.root, {"bin/claude": f"#!/bin/sh\ncat >/dev/null\necho $$ >> edited\necho '{end}'\n"})
    files = {"package.json": "{}", **{f"d{number // 100}/f{number}.txt": f"{number}\n" for number in range(count)}}
    repos = [lab.repo(mode, {**files, ".bus/dev.yml": f"sandbox: {mode}\n"}) for mode in ("off", "require")]
    base, cost = medians(21, *(partial(lab.once, repo, ["bus-dev", "work"]) for repo in repos))
    lab.expect("4,242 tokens")
    return [against(f"`work` in the sandbox, {count:,} files", cost, "without it", base, 1.3)]


def pages(lab: Lab, scale: float) -> list[Row]:
    runs, stream, diff = round(10_000 * scale), round(100 * scale), round(20 * scale)
    small = project_with_history(lab, "small", 10, 0, 0)
    large = project_with_history(lab, "large", runs, stream * 10**6, diff * 10**6)
    # Each page, with a text that it has to hold for the small project and for the large one.
    wanted = {
        f"The inbox, {runs:,} runs": ("/", "Ready to review", "Older entries are left out"),
        f"The list of {runs:,} runs": ("/runs", "#10<", "are left out"),
        f"A run with {stream} MB of output and a {diff} MB diff": ("/runs/1", "piece_9", "earlier output is left out"),
        f"The board, {runs:,} runs": ("/board", "A task", "A task"),
        f"Spend, {runs:,} runs": ("/spend", "reviewer", "reviewer"),
    }
    rows = []
    with served(lab, small) as few, served(lab, large) as many:
        for name, (address, in_few, in_many) in wanted.items():
            base, cost = medians(21, partial(few.get, address, in_few), partial(many.get, address, in_many))
            rows.append(Row(name, cost, f"ten small runs, {base.seconds:.3f} s", cost.seconds / base.seconds, 3))
    return rows


ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        start,
        work,
        do,
        waiting,
        large,
        verify,
        contract,
        untracked,
        each_check,
        each_jobs,
        tasks,
        task_verify,
        stream,
        worktree,
        sandbox,
        pages,
    )
}
