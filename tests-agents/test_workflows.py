"""The workflows in docs/ci, with the real gh and jq. Each job has a clone of its own, and the agent is a stub."""

import json
import os
import shutil
import threading

import pytest

from forge_stand_in import Forge
from harness import Sandbox
from harness.actions import read, run_steps
from harness.confining import allow_confining
from harness.flows import add_tasks, prepare, statuses
from harness.sandbox import link_tools
from harness.tasks import add_feature

HOST = "github.localhost"
SECRETS = {"secrets.ANTHROPIC_API_KEY": "dummy", "github.token": "dummy-token"}


@pytest.fixture
def forge():
    with Forge({42: ("Greet people", "They expect it.")}) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def repo(tmp_path, tmp_path_factory, forge):
    box = Sandbox(tmp_path, link_tools(tmp_path_factory.mktemp("tools")))
    allow_confining(box)
    del box.env["ALL_PROXY"]
    for name in ("gh", "jq"):
        (box.bin / name).symlink_to(shutil.which(name, path=os.environ["FORGE_PROGRAMS"]))
    box.env |= {"GH_HOST": HOST, "HTTP_PROXY": f"http://{forge.address}", "GITHUB_SERVER_URL": f"https://{HOST}"}
    repo = prepare(box.repo())
    repo.ok("adopt", "--forge", "github")
    repo.commit({".bus/dev.yml": "deliver: branch\npublish: open-pr\n"})
    repo.git("remote", "add", "origin", str(box.repo("remote.git", {}, init=["--bare"]).root))
    yield repo
    box.close()


def run_job(repo, job, name, values):
    """Gives the job's outputs."""
    sandbox, remote = repo.sandbox, repo.git("remote", "get-url", "origin")
    runner = sandbox.folder(f"runners/{name}/app")
    runner.git("clone", "-q", remote, ".")
    runner.git("remote", "set-url", "origin", f"http://{HOST}/acme/app.git")
    runner.git("remote", "set-url", "--push", "origin", remote)
    outputs = runner.root.with_name("outputs")
    outputs.touch()
    done = run_steps(job["steps"], runner, values | SECRETS, GITHUB_OUTPUT=str(outputs))
    assert done.returncode == 0, done.stderr
    return dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def test_three_runners_build_three_tasks_and_all_three_branches_land(repo, forge):
    feature = add_feature(repo)
    add_tasks(repo, "one", "two", "three", ("four", "one"), feature_id=feature)
    repo.git("push", "-q", "origin", "main")
    jobs = read("docs/ci/feature.yml")["jobs"]

    def plan(name):
        return json.loads(run_job(repo, jobs["plan"], name, {"inputs.feature": feature})["tasks"])

    tasks = plan("first")
    assert len(tasks) == 3
    for task in tasks:
        run_job(repo, jobs["build"], task, {"matrix.task": task})
    assert [request["title"] for request in forge.requests] == ["Build one", "Build two", "Build three"]
    assert not any("GH_TOKEN" in call.env for call in repo.agents.calls())
    assert plan("second") == []
    repo.git("fetch", "-q")
    for request in forge.requests:
        repo.git("merge", "-q", "--no-edit", f"origin/{request['head']}")
    repo.git("push", "-q", "origin", "main")
    assert statuses(repo) == ["done", "done", "done", "todo"]
    repo.ok("task", "verify", "--all", "--read-only")
    assert plan("third") == ["0004"]


def test_a_labelled_issue_becomes_a_pull_request(repo, forge):
    repo.git("push", "-q", "origin", "main")
    repo.agents.on("implement", write={"src/greet.py": "hei = 1\n"}, say="Added the greeting.")
    run_job(repo, read("docs/ci/issue.yml")["jobs"]["build"], "issue", {"github.event.issue.number": "42"})
    (request,) = forge.requests
    assert (request["head"], request["base"], request["title"]) == ("issue-42", "main", "Greet people")
    repo.git("fetch", "-q")
    assert repo.git("show", "origin/issue-42:src/greet.py") == "hei = 1"
