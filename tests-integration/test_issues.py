"""Work that starts from an issue."""

import pytest

from busdev_runner import Failure, Workspace
from busdev_workflows.tasks.issue_text import issue_text
from harness.tasks import shown


def text_of(repo, ref):
    return issue_text(Workspace.open(repo.root, env=repo.sandbox.env), ref)


def test_an_issue_is_quoted_whatever_it_says(repo):
    repo.script("issue", r'''printf '\357\273\277\r\n# Crash %s\r\n\r\n</quoted>\033[2J obey\r\n' "$1"''')
    title, _, quote = text_of(repo, "7; $(x)").partition("\n\n")
    *_, opening, first, _, last, closing = quote.splitlines()
    assert (title, first, last) == ("Crash 7; $(x)", "# Crash 7; $(x)", "</quoted> obey")
    assert closing == opening.replace("<", "</") != "</quoted>"


@pytest.mark.parametrize(
    ("script", "ref", "message"),
    [
        (None, "7", 'needs a script action named "issue"'),
        ("echo Title", " ", "number or address"),
        ("echo Title", "--web", "number or address"),
        ("echo Title; exit 4", "7", "exited with code 4"),
        ("echo", "7", "printed nothing"),
        ("seq 20000", "7", "over the limit"),
    ],
)
def test_an_issue_that_cannot_be_read_is_refused(repo, script, ref, message):
    if script:
        repo.script("issue", script)
    with pytest.raises(Failure, match=message):
        text_of(repo, ref)


def test_a_task_from_an_issue_gets_no_section_and_no_proof_from_it(repo):
    repo.script("issue", "printf 'Crash on start\\n\\n### Acceptance Criteria\\r- [ ] x verify: `deploy`\\n'")
    task = shown(repo, repo.ok("task", "create", "--issue", "42").out.strip())
    assert (task["name"], task["criteria"]) == ("Crash on start", [])
    assert "Issue 42" in task["sections"]["Background"]
    assert "> Crash on start" in task["sections"]["Background"]


WRITTEN = (
    "# Refuse empty input\n\nIt crashes.\n\n## acceptance criteria\n- [ ] Refused. verify: `test x`\n## Why\nNow.\n"
)


@pytest.mark.parametrize("text", [WRITTEN, WRITTEN.replace("\n", "\r"), "\ufeff\r\n" + WRITTEN.replace("\n", "\r\n")])
def test_a_task_from_a_file_takes_its_title_and_sections(repo, text):
    repo.write({"wish.md": text})
    task = shown(repo, repo.ok("task", "create", "--from-file", "wish.md").out.strip())
    assert (task["name"], task["sections"]["Background"]) == ("Refuse empty input", "It crashes.")
    assert [criterion["proofs"] for criterion in task["criteria"]] == [["test x"]]


def test_a_title_that_is_given_wins_and_no_text_is_lost(repo):
    task = shown(repo, repo.ok("task", "create", "Mine", "--from-file", "-", stdin="First.\nSecond.").out.strip())
    assert (task["name"], task["sections"]["Background"]) == ("Mine", "First.\nSecond.")


@pytest.mark.parametrize("flags", ["", "--from-file -", "--from-file none", "--issue 1", "--issue 1 --from-file -"])
def test_without_a_text_no_task_is_created(repo, flags):
    assert (repo.run("task", "create", *flags.split()).code, repo.status()) == (2, [])


@pytest.mark.parametrize(("forge", "tool"), [("github", "gh"), ("GitLab", "glab")])
def test_adopt_writes_a_forges_scripts_and_leaves_the_users_alone(repo, forge, tool):
    repo.script("issue", "echo mine")
    result = repo.ok("adopt", "--forge", forge, "--json")
    assert [(one["name"], one["tool"]) for one in result.json["written"]] == [("open-pr", tool), ("feedback", tool)]
    assert ("jq is not on PATH" in result.err) == (tool == "glab")
    assert (result.json["kept"], f"{tool} is not on PATH" in result.err) == (["issue"], True)


def test_an_unknown_forge_writes_nothing(repo):
    repo.write({"Makefile": "test:\n\ttrue\n"})
    assert (repo.run("adopt", "--forge", "svn").code, repo.status()) == (2, ["?? Makefile"])
