"""The GitHub Action and the GitLab job, in a clone of a bare remote. tools/test-install runs what installs."""

import shutil
import subprocess

import pytest

from harness.actions import read, run_steps
from harness.calculators import PYTEST

CHANGES = [(PYTEST.feature, 0, "PASS"), (PYTEST.broken, 1, "FAIL")]


def checked_out(sandbox, files):
    """A pull request's merge commit, after its base has moved on."""
    sandbox.agents.install()
    sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    (sandbox.home / "bus-dev/bin").mkdir(parents=True)
    (sandbox.home / "bus-dev/bin/bus-dev").symlink_to(shutil.which("bus-dev", path=sandbox.env["PATH"]))
    author = sandbox.repo(files=PYTEST.files)
    author.git("switch", "-qc", "topic")
    author.commit(files)
    author.git("switch", "-q", "main")
    author.commit({"README.md": "Later.\n"})
    author.git("clone", "-q", "--bare", ".", "../remote.git")
    author.git("clone", "-q", "../remote.git", "../runner")
    runner = sandbox.folder("runner")
    runner.git("switch", "-q", "--detach")
    runner.git("branch", "-D", "main")
    runner.git("merge", "-q", "origin/topic", "-m", "Merge")
    return runner


@pytest.mark.parametrize(("files", "code", "verdict"), CHANGES, ids=["good", "bad"])
def test_the_action_annotates_a_pull_request(sandbox, files, code, verdict):
    action, summary = read("action.yml"), sandbox.root / "summary.md"
    values = {f"inputs.{name}": one["default"] for name, one in action["inputs"].items()} | {"github.base_ref": "main"}
    env = {"RUNNER_TEMP": str(sandbox.home), "GITHUB_STEP_SUMMARY": str(summary)}
    done = run_steps(action["runs"]["steps"], checked_out(sandbox, files), values, **env)
    assert (done.returncode, summary.read_text().splitlines()[0]) == (code, f"### bus-dev verify: {verdict}")
    assert ("\n::error file=tests/test_calc.py,line=5,title=" in done.stdout) == bool(code)
    assert read("docs/ci/verify.yml")["permissions"] == {"contents": "read"}


@pytest.mark.parametrize(("files", "code", "verdict"), CHANGES, ids=["good", "bad"])
def test_the_gitlab_job_keeps_its_report(sandbox, files, code, verdict):
    runner = checked_out(sandbox, files)
    runner.git("switch", "-q", "--detach", "origin/topic")
    env = {**sandbox.env, "CI_MERGE_REQUEST_DIFF_BASE_SHA": runner.git("rev-parse", "HEAD^")}
    script = "\n".join(read("docs/ci/gitlab.yml")["verify"]["script"])
    done = subprocess.run(["bash", "-ec", script], cwd=runner.root, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (code, runner.read("verify.md"))
    assert done.stdout.startswith(f"### bus-dev verify: {verdict}")


@pytest.mark.parametrize(("partial", "code"), [("fail", 3), ("warn", 0)])
def test_the_action_can_let_partial_pass(sandbox, partial, code):
    action = read("action.yml")
    values = {f"inputs.{name}": one["default"] for name, one in action["inputs"].items()}
    values |= {"github.base_ref": "main", "inputs.partial": partial}
    runner = checked_out(sandbox, {".bus/dev.yml": "prove: off\n"})
    assert run_steps(action["runs"]["steps"], runner, values, RUNNER_TEMP=str(sandbox.home)).returncode == code
