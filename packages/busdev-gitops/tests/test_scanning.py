import random
import string

import pytest

from busdev_gitops import added_secrets, remaining_secrets, secrets_in_commits, stage, staged_secrets, take_snapshot


def made_up(prefix, length, seed=0):
    return prefix + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


TOKEN, OTHER = made_up("gh" + "p_", 36), made_up("gh" + "p_", 36, seed=1)
KEY_LINES = [made_up("", 64, seed) for seed in range(12)]
KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----", ""])


def added(project, files):
    store = project.root / ".git/store"
    before = take_snapshot(project.repo, store)
    project.write(files)
    return added_secrets(before, take_snapshot(project.repo, store, since=before), files)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"web/.env.local": "A=1\n"}, "web/.env.local (an environment file)"),
        ({"deploy/id": KEY}, "deploy/id:1 (private-key)"),
        ({"a.txt": f'a\ntoken = "{TOKEN}"\n'}, "a.txt:2 (github-pat)"),
        ({"a.txt": f'\ufeffa\r\ntoken = "{TOKEN}"\r\n'}, "a.txt:2 (github-pat)"),
        ({"large.txt": "words\n" * 1_000_000 + f'token = "{TOKEN}"\n'}, "large.txt:1000001 (github-pat)"),
        ({"app.db": f"SQLite\0\0 {TOKEN} \0"}, "app.db:1 (github-pat)"),
        ({"release.JKS": "\0"}, "release.JKS (a key store)"),
        ({"web/node_modules/a/x.js": "", "web/node_modules/b.js": ""}, "web/node_modules/ (installed dependencies)"),
    ],
)
def test_what_does_not_belong_in_git_is_named_without_the_secret(project, files, expected):
    findings = added(project, files)
    assert list(map(str, findings)) == [expected]
    assert TOKEN not in repr(findings)
    assert remaining_secrets(project.repo, {findings[0].path: [findings[0].key]}) == findings
    stage(project.repo, leave=[findings[0].path])
    assert project.git("diff", "--cached", "--name-only") == ""
    stage(project.repo)
    assert staged_secrets(project.repo) == findings


@pytest.mark.parametrize(
    "files",
    [
        {".env.example": "TOKEN=\n", "src/environment.py": "import os\n", "docs/node_modules.md": "Words.\n"},
        {"a.txt": 'token = os.environ["GITHUB_TOKEN"]\nclass AbstractSingletonProxyFactory: pass\n'},
        {"lock": f"sha256 = {random.Random(0).randbytes(32).hex()}\nid = 123e4567-e89b-12d3-a456-426614174000\n"},
        {"test_login.py": 'login(user="ada", password="hunter2")\nURL = "https://user:password@example.com/"\n'},
    ],
)
def test_ordinary_files_are_not_held(project, files):
    assert added(project, files) == []


def test_only_a_secret_that_is_new_counts(project):
    project.write({"mine": f"{TOKEN}\n", ".env.test": "A=1\n"})
    assert added(project, {"mine": f"moved = {TOKEN}\n", ".env.test": "A=2\n"}) == []
    (finding,) = added(project, {"mine": f"{TOKEN}\n{OTHER}\n"})
    assert finding.line == 2
    project.write({"mine": f"{TOKEN}\n"})
    assert remaining_secrets(project.repo, {"mine": [finding.key]}) == []


def commit(project, files):
    project.write(files)
    project.git("add", "-A")
    project.git("commit", "-qm", "Change")
    return project.repo.head()


def in_commits(project, *known):
    return [str(finding) for finding in secrets_in_commits(project.repo, "HEAD", known, lambda paths: ())]


def test_a_secret_that_a_later_commit_removed_is_still_found(project):
    start = commit(project, {"old": f"{OTHER}\n"})
    commit(project, {"old": f"moved = {OTHER}\n", "new": f"{TOKEN}\n"})
    commit(project, {"new": "gone\n"})
    assert in_commits(project, start) == ["new:1 (github-pat)"]
    assert in_commits(project, "HEAD") == []
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert in_commits(project, start) == []


def test_of_a_merge_only_its_own_additions_count(project):
    start = project.repo.head()
    theirs = commit(project, {"theirs": f"{OTHER}\n"})
    project.git("switch", "-qc", "work", start)
    commit(project, {"ours": "plain\n"})
    project.git("merge", "-q", "--no-commit", theirs)
    commit(project, {"slipped-in": f"{TOKEN}\n"})
    assert in_commits(project, theirs) == ["slipped-in:1 (github-pat)"]


def test_a_file_that_is_too_large_to_scan_is_a_finding(project, monkeypatch):
    monkeypatch.setattr("busdev_gitops.commits.secrets.LARGEST_SCANNED", 10)
    start = project.repo.head()
    commit(project, {"large": "eleven byte", "small": "ten bytes."})
    assert in_commits(project, start) == ["large (too large to scan)"]
