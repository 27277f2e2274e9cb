import pytest

from busdev_gitops import in_history_style, names_on_branches

TYPED = ["feat: add a page", "fix(api): close it", "docs: explain it"]
CODE, TASK = ["src/a.py", "docs/tasks/0001_a.md"], ["docs/tasks/0001_a.md"]


@pytest.mark.parametrize(
    ("history", "message", "paths", "expected"),
    [
        (["Add a page", "fix: once"], "Start feature F1", TASK, "Start feature F1"),
        (TYPED, "Start feature F1", TASK, "docs: start feature F1\n"),
        (TYPED[:2], "Start feature F1", TASK, "chore: start feature F1\n"),
        (TYPED, "Add a greeting.\n\nIt is polite.", CODE, "feat: add a greeting\n\nIt is polite.\n"),
        (TYPED, "Add a greeting", TASK, "docs: add a greeting\n"),
        (TYPED, "Plan feature F1: Greetings", CODE, "chore: plan feature F1: Greetings\n"),
        (TYPED, "refactor(a)!: Keep mine", CODE, "refactor(a)!: Keep mine"),
        (["feat(ui): Add it", "fix(api): Close it"], "Fix it", ["src/api/a.py"], "fix(api): Fix it\n"),
        (["net/http: close it", "cmd: open it"], "Start feature F1", TASK, "tasks: start feature F1\n"),
    ],
)
def test_a_message_follows_the_history(project, history, message, paths, expected):
    for subject in history:
        project.commit({}, subject)
    assert in_history_style(project.repo, message, paths) == expected


def test_commitlint_counts_before_there_is_a_history_and_its_limits_are_kept(new_project):
    project = new_project("app").write({"commitlint.config.js": ""})
    subject = "README " + "word " * 30 + "end"
    header, _, *body = in_history_style(project.repo, subject, CODE).splitlines()
    assert header.startswith("chore: readme word")
    assert len(header) <= 72
    assert max(map(len, body)) <= 100
    assert body[-1].endswith("word end")


def test_names_on_fetched_branches_count(project):
    start = project.git("rev-parse", "HEAD")
    project.git("update-ref", "refs/remotes/origin/main", project.commit({"tasks/0005_far.md": ""}))
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/gone")
    project.git("reset", "-q", "--hard", start)
    assert names_on_branches(project.repo, "tasks") == {"0005_far.md"}
