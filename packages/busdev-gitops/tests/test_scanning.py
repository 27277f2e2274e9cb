import random
import string

import pytest

from busdev_gitops import added_secrets, remaining_secrets, stage, staged_secrets, take_snapshot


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
