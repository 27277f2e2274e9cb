"""`task verify --read-only`, as CI runs it."""

import pytest

from harness.tasks import add_task, bring_to_testing


@pytest.fixture
def repo(repo):
    repo.script("test", 'echo "$1" >> "$TMPDIR/ran"; test -f "src/$1.py" || { echo "no $1"; exit 1; }')
    repo.commit({"src/one.py": "", "src/two.py": ""})
    for names in (["one"], ["one", "two"]):
        task = add_task(repo, criteria=[f"It exists. verify: `test {name}`" for name in names])
        bring_to_testing(repo, task)
        repo.ok("task", "update", task, "done", "--force-done", "--reason", "By hand")
    add_task(repo, criteria=["It exists. verify: `test open`"])
    repo.commit()
    return repo


def test_each_proof_of_the_done_tasks_runs_once_and_only_the_records_are_written(repo):
    def files():
        records = (f"{repo.root}/.git/bus-dev/", f"{repo.root}/.git/busdev-store/")
        paths = (path for path in repo.root.rglob("*") if not str(path).startswith(records))
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = files()
    assert repo.ok("task", "verify", "--all", "--read-only").out == "0001: PASS\n0002: PASS\n"
    assert (repo.sandbox.root / "tmp/ran").read_text() == "one\ntwo\n"
    assert files() == before


def test_a_proof_that_later_work_broke_fails(repo):
    (repo / "src/two.py").unlink()
    result = repo.run("task", "verify", "--all", "--read-only", "--json")
    assert (result.code, [task["verdict"] for task in result.json]) == (1, ["PASS", "FAIL"])
    assert "no two" in repo.run("task", "verify", "2", "--read-only").out


def test_a_task_that_cannot_be_read_fails(repo):
    repo.write({"docs/tasks/0009_broken.md": "no front matter\n"})
    assert repo.run("task", "verify", "--all", "--read-only").code == 1


@pytest.mark.parametrize("flags", ["", "--all", "1 --all --read-only", "1 --read-only --allow-suppressions"])
def test_flags_that_do_not_fit_are_refused(sandbox, flags):
    assert sandbox.repo("other").run("task", "verify", *flags.split()).code == 2
