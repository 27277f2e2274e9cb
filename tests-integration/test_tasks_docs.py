"""The examples of docs/tasks.md work as they are printed."""

import re
import subprocess
from pathlib import Path

from harness.tasks import shown

PAGE = Path(__file__).parents[1] / "docs" / "tasks.md"


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_walk_ends_in_a_verified_task_and_the_batch_follows_it(repo, sandbox):
    repo.write({"docs/tasks/0001_print-a-greeting.md": example("markdown")})
    walk = subprocess.run(
        ["sh", "-ec", example("sh")], cwd=repo.root, env=sandbox.env, capture_output=True, check=False
    )

    assert walk.returncode == 0, walk.stderr.decode()
    task = shown(repo, "1")
    assert (task["status"], task["verdict"]["holds"]) == ("done", True)
    repo.ok("feature", "create", "Greetings")
    assert repo.ok("task", "batch-create", "--file", "-", stdin=example("json")).out == "0002\n0003\n"
