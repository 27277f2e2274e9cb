"""The `publish` script action."""

import pytest

from busdev_runner import Workspace
from busdev_runner.ledger.ledger import Ledger
from busdev_workflows.changes import store
from busdev_workflows.changes.model import Change, Ready, Request, Work
from harness.flows import prepare

SCRIPT = """test ! -e "$HOME/down" || exit 7
{ printf '%s|' "$BUS_DEV_BRANCH" "$BUS_DEV_BASE" "$BUS_DEV_TITLE"; cat "$BUS_DEV_BODY_FILE"; } >> "$HOME/published"
echo https://example.com/1"""


@pytest.fixture
def repo(repo):
    repo.script("open-pr", SCRIPT)
    repo.commit({".bus/dev.yml": "publish: open-pr\n"})
    return repo


def published(repo):
    file = repo.sandbox.home / "published"
    return file.read_text() if file.exists() else ""


def deliver(repo, run=1):
    """Commit what has changed on a branch that waits."""
    base, branch = repo.git("rev-parse", "HEAD"), f"bus-dev/work-{run}"
    repo.git("switch", "-qc", branch)
    repo.commit({"new.py": ""})
    tip = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "main")
    texts = {"summary": "Did\x1b[2J it.", "evidence": "proven", "evidence_summary": "why", "findings": "- None."}
    ledger = Ledger.of(Workspace.open(repo.root, env=repo.sandbox.env).repo)
    work = Work("Add $(x)\nnow", base, tip, (tip,), base, **texts)
    change = Change(str(run), "", Request("do"), Ready(), base="main", work_branch="none", branch=branch, work=work)
    store.add(ledger, change)


def test_the_script_gets_the_branch_its_base_a_title_and_a_body(repo):
    deliver(repo)
    assert repo.ok("publish", "--json").json == {"run": 1, "branch": "bus-dev/work-1"}
    body = "## Summary\n\nDid it.\n\n## Evidence\n\n**proven**: why\n\n## Findings\n\n- None.\n"
    assert published(repo) == f"bus-dev/work-1|main|Add $(x) now|{body}"


def test_new_submodule_commits_are_named_until_they_are_pushed(repo):
    library = repo.add_submodule("library")
    library.commit({"more.py": ""})
    deliver(repo)
    result = repo.run("publish")
    assert (result.code, published(repo)) == (1, "")
    assert f"{library.git('rev-parse', 'HEAD')[:7]} in library" in result.err
    library.git("push", "-q", "origin", "HEAD:refs/heads/more")
    repo.ok("publish")
    assert published(repo)


def test_what_cannot_be_published_is_refused(repo):
    assert "no branch is waiting" in repo.run("publish").err
    deliver(repo)
    deliver(repo, 2)
    assert "1 (bus-dev/work-1), 2 (bus-dev/work-2)" in repo.run("publish").err
    assert repo.run("publish", "3").code == 2
    assert "may not publish" in repo.run("publish", "1", env={"BUS_DEV_STEP": "work"}).err
    repo.write({".bus/dev.yml": ""})
    assert "`publish` is not set" in repo.run("publish", "1").err
    assert published(repo) == ""


def test_each_delivery_and_revision_is_published_and_a_failure_can_be_made_up_for(repo, agents):
    prepare(repo).agents.on("implement", write={"src/hi.py": ""})
    (repo.sandbox.home / "down").touch()
    result = repo.ok("do", "Greet", "--json")
    assert "`bus-dev publish 1` tries again" in result.err
    assert (repo.run("publish").code, published(repo)) == (1, "")

    (repo.sandbox.home / "down").unlink()
    repo.ok("publish")
    for step in ("implement", "fix", ""):
        agents.on(step, write={"src/hi.py": "pass\n"})
    repo.ok("revise", "Say more")
    assert published(repo).count(f"{result.json['branch']}|main|") == 2
