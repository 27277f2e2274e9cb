"""The scripts of `adopt --forge`, with the real gh and glab. The agent is a stub."""

import os
import shutil
import threading

import pytest

from forge_stand_in import Forge, Job, Thread
from harness import Sandbox
from harness.flows import prepare
from harness.sandbox import link_tools

ISSUE = ("Greet $(people) in 'Finnish'", "They expect hei.\n\n--\nThanks")


@pytest.fixture
def forge():
    with Forge({42: ISSUE}) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def sandbox(tmp_path, tmp_path_factory):
    box = Sandbox(tmp_path, link_tools(tmp_path_factory.mktemp("tools")))
    del box.env["ALL_PROXY"]
    for name in ("gh", "glab", "jq"):
        (box.bin / name).symlink_to(shutil.which(name, path=f"{os.environ['FORGE_PROGRAMS']}:{os.defpath}"))
    yield box
    box.close()


@pytest.fixture
def remote(sandbox):
    return sandbox.repo("remote.git", {}, init=["--bare"])


@pytest.fixture(params=["acme", "contributor"], ids=["clone", "fork"])
def owner(request):
    """Whose project `origin` is."""
    return request.param


@pytest.fixture(params=["github", "gitlab"])
def repo(request, sandbox, forge, remote, owner):
    """A project whose remote refuses pushes to main."""
    if request.param == "github":
        # gh speaks plain HTTP to this one name, and the stand-in is its proxy.
        host = "github.localhost"
        sandbox.env |= {"GH_HOST": host, "GH_TOKEN": "dummy", "HTTP_PROXY": f"http://{forge.address}"}
    else:
        host = "gitlab.localhost"
        settings = f"api_host: {forge.address}\n    api_protocol: http\n    token: dummy\n"
        config = sandbox.home / ".config/glab-cli/config.yml"
        config.parent.mkdir(parents=True)
        config.write_text(f"check_update: false\ntelemetry: false\nhosts:\n  {host}:\n    {settings}")
        config.chmod(0o600)
    repo = prepare(sandbox.repo())
    repo.ok("adopt", "--forge", request.param)
    repo.commit({".bus/dev.yml": "publish: open-pr\n"})
    repo.git("remote", "add", "origin", f"http://{host}/{owner}/app.git")
    if owner != "acme":
        repo.git("remote", "add", "upstream", f"http://{host}/acme/app.git")
    repo.git("remote", "set-url", "--push", "origin", str(remote.root))
    repo.git("push", "-q", "origin", "main")
    remote.write({"hooks/update": '#!/bin/sh\n[ "$1" != refs/heads/main ]\n'})
    (remote / "hooks/update").chmod(0o755)
    return repo


def test_an_issue_becomes_one_request_that_is_revised_and_lands(repo, remote, forge, owner):
    agents = repo.agents
    agents.on("implement", write={"src/greet.py": "hei = 1\n"}, say="Added the greeting.")
    branch = repo.ok("do", "--issue", "42", "--json").json["branch"]

    assert f"{ISSUE[0]}\n\n{ISSUE[1]}\n</quoted>" in agents.calls("implement")[0].prompt
    [request] = forge.requests
    assert (request["owner"], request["head"], request["base"]) == (owner, branch, "main")
    assert all(part in request["body"] for part in ("Added the greeting.", "## Evidence", "Nothing is blocking."))

    for step in ("implement", "fix", ""):
        agents.on(step, write={"src/greet.py": "moi = 1\n"}, say="Made it moi.")
    assert "no open review comment and no failed CI job" in repo.run("revise", "--feedback").err
    forge.open(owner="stranger", head=branch, body="Theirs")
    forge.threads += [Thread("Settled long ago", resolved=True), Thread("Say $(moi),\nplease")]
    forge.jobs += [Job("lint", False, "All is well"), Job("old", True, None)]
    forge.jobs += [Job("unit tests", True, "\x1b[31mNameError: moi\x1b[0m")]
    repo.ok("revise", "--feedback")

    feedback = agents.calls("implement")[-1].prompt.partition("## Review comments")[2].partition("</quoted>")[0]
    assert "### Comment on src/greet.py:1\nreviewer: Say $(moi),\nplease\n" in feedback
    assert all(part in feedback for part in ("job: unit tests", "\nNameError: moi\n", "job: old", "cannot be read"))
    assert not any(part in feedback for part in ("Settled", "lint", "All is well", "Cleaning", "Fine", "1 commit"))
    [request, strangers] = forge.requests
    assert strangers["body"] == "Theirs"
    assert "Made it moi." in request["body"]
    assert remote.git("show", f"{branch}:src/greet.py") == "moi = 1"
    request["head"] = "closed"
    assert f"{branch} has no open pull request" in repo.run("revise", "--feedback").err
    repo.git("push", "-q", "origin", f"{branch}:main", check=False)
    assert remote.git("rev-parse", "main") == repo.git("rev-parse", "main")

    squashed = remote.git("commit-tree", "-p", "main", "-m", "Greet (#1)", f"{branch}^{{tree}}")
    remote.git("update-ref", "refs/heads/main", squashed)
    repo.git("pull", "-q", "--ff-only", str(remote.root), "main")

    assert f"{branch} has landed" in repo.ok("status").err
    assert repo.git("branch", "--list", "bus-dev/*") == ""
