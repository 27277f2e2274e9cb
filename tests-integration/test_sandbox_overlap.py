"""On a new base, the baseline runs beside the agent if the checks have passed here before."""

import pytest

from harness.calculators import PYTEST
from harness.changes import REVIEW
from harness.confining import allow_confining

OLD = {"tests/test_old.py": "def test_old():\n    assert 'was' == 'red'\n"}


@pytest.fixture
def repo(sandbox):
    allow_confining(sandbox)
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo = sandbox.repo(files=PYTEST.files)
    repo.script("test", 'python3 -m pytest "$@"')
    repo.commit()
    sandbox.agents.on("implement", write=PYTEST.feature)
    sandbox.agents.on("review", say=REVIEW)
    repo.ok("do", "Add sub")
    repo.ok("reject")
    return repo


def test_a_base_that_has_turned_red_has_known_failures_and_costs_no_fix(repo, agents):
    repo.commit(OLD)
    result = repo.run("do", "Add sub", "--accept", "--json")
    assert (result.json["status"], result.json["known_failures"]) == ("delivered", ["tests/test_old.py::test_old"])
    assert result.err.index("implement: agent") < result.err.index("1 known failure")
    assert agents.steps() == ["implement", "review"] * 2


def test_a_base_whose_suite_cannot_start_keeps_the_work_and_costs_no_fix(repo, agents):
    repo.commit({"tests/conftest.py": "import not_installed\n"})
    result = repo.run("do", "Add sub", "--json")
    assert (
        "the checks fail in a fresh worktree" in result.err
        and "calc.py" in repo.ok("diff", str(result.json["run"])).out
    )
    assert agents.steps() == ["implement", "review", "implement"]


def test_suites_that_could_share_a_service_take_turns(repo):
    repo.commit(OLD | {".bus/dev.yml": "sandbox: {ports: [54329]}\n"})
    result = repo.ok("do", "Add sub")
    assert result.err.index("1 known failure") < result.err.index("implement: agent")
