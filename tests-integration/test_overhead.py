"""What a command loads and starts. Nothing here is timed: `tools/bench` does that."""

import subprocess
import traceback
from itertools import dropwhile

import pytest

from harness.changes import ready
from harness.tasks import add_task


def loaded_by(repo, *args):
    """An import through `importlib` is missing from Python's own import profile, so this reads -v."""
    process = repo.spawn(*args, env={"PYTHONVERBOSE": "1"})
    said = process.communicate()[1]
    assert process.returncode == 0
    return {line.split("'")[1] for line in said.splitlines() if line.startswith("import '")}


def test_work_loads_no_task_rules_and_no_library_that_it_does_not_use(repo, agents):
    repo.commit({"PLAN.md": "- [ ] Add it\n"})
    agents.on("work", write={"src/new.py": "new = 1\n"})

    loaded = loaded_by(repo, "work")

    assert "busdev_gitops.snapshots.capture" in loaded
    assert not loaded & {"typer", "rich", "pydantic", "httpx", "pygit2", "markdown_it", "ruamel.yaml"}
    assert not loaded & {"busdev_tasks.files.store", "busdev_workflows", "busdev_toolchains.python"}


@pytest.mark.parametrize(
    ("line", "needless"),
    [
        ("--help", {"busdev_tokens.catalog", "busdev_runner.workspace", "datetime", "json"}),
        ("list", {"busdev_runner.events", "datetime", "json", "subprocess"}),
        ("pipeline preview cycle", {"busdev_tokens.listing", "datetime", "json"}),
        ("each --check stage", {"busdev_runner.runs.pool", "busdev_runner.runs.watch", "busdev_sandbox", "sqlite3"}),
    ],
)
def test_a_quick_command_loads_only_what_it_uses(repo, line, needless):
    repo.write({"module/.bus/dev/tidy.txt": "Tidy."})

    loaded = loaded_by(repo, *line.split())

    assert "busdev_cli.dispatch" in loaded
    assert not loaded & needless


def test_task_list_loads_no_runtime_and_no_flow_engine(repo):
    add_task(repo)

    loaded = loaded_by(repo, "task", "list")

    assert "busdev_tasks.files.listing" in loaded
    assert not loaded & {"rich", "pydantic", "psutil", "markdown_it", "busdev_agentbridge.session", "busdev_flow"}


def test_work_starts_few_git_processes(repo, agents, git_calls):
    agents.on("work", write={"src/app.py": "changed = 1\n", "src/new.py": "new = 1\n"})
    git_calls()

    repo.ok("work")

    assert 0 < len(git_calls()) <= 20


def test_do_starts_a_bounded_number_of_git_processes(repo, git_calls):
    ready(repo)
    git_calls()

    repo.ok("do", "Add a greeting")

    assert 0 < len(git_calls()) <= 95


def test_a_check_of_many_modules_starts_no_git_process_for_each(repo, git_calls):
    for number in range(5):
        repo.write({f"module-{number}/.bus/dev/tidy.txt": "Tidy."})
    git_calls()

    repo.ok("each", "--check", "tidy")

    assert 0 < len(git_calls()) < 5


@pytest.mark.parametrize("line", ["do Greet", "task run 1 --auto", "task run 1 --auto --worktree"])
def test_the_way_from_the_entry_point_to_the_implementer_is_short(repo, monkeypatch, line):
    add_task(ready(repo))
    repo.commit({})
    depths = []
    popen = subprocess.Popen

    def counting(argv, **options):
        if str(argv[0]).endswith("claude") and "--version" not in argv:
            files = [frame.filename for frame in traceback.extract_stack()[:-1]]
            # `main`, which the harness does not call, is one more.
            depths.append(1 + len(list(dropwhile(lambda file: "busdev_cli" not in file, files))))
        return popen(argv, **options)

    monkeypatch.setattr(subprocess, "Popen", counting)
    repo.run(*line.split())
    assert 0 < depths[0] <= 20
