"""An agent's Git command that is stopped while it overwrites one of the user's uncommitted files."""

import pytest

from harness.flows import prepare

COMMITTED = "".join(f"line {number}\n" for number in range(9000))
BASIC = ("flow", "run", "basic", "--var", "goal=x", "--auto")


@pytest.fixture
def repo(sandbox):
    repo = prepare(sandbox.repo(files={"notes.txt": COMMITTED}))
    repo.write({"notes.txt": f"{COMMITTED}mine\n"})
    return repo


@pytest.mark.parametrize("blocks", [0, 32])
def test_a_file_that_git_had_begun_to_revert_is_put_back(repo, agents, blocks):
    # The limit on a file's size ends Git in the middle of the write, as Ctrl-C can.
    stopped_reset = f"(ulimit -c 0; ulimit -f {blocks}; git reset -q --hard) || rm -f .git/index.lock"
    agents.on("implement", shell=f"{stopped_reset}; echo hi > made.txt")

    result = repo.ok(*BASIC)

    assert "discarded your uncommitted work in notes.txt; so it was put back" in result.err
    assert repo.read("notes.txt") == f"{COMMITTED}mine\n"
    assert repo.status() == [" M notes.txt"]


def test_an_edit_that_happens_to_end_at_a_block_is_kept(repo, agents):
    agents.on("implement", write={"notes.txt": "x" * 4096})

    assert repo.run(*BASIC).code == 3
    assert repo.read("notes.txt") == "x" * 4096
