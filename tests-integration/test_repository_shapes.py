"""Steps, contracts and undo in repositories of every shape, and with every kind of name."""

import pytest

from harness.trees import follow_hint, tree

NAMES = ["with space.txt", "é ü.txt", "new\nline", "-rf", "*", ":(top)x", 'q"\\', "\x1b[31m"]


def unborn(sandbox):
    repo = sandbox.repo(files={})
    repo.write({"README.md": "# App\n"})
    return repo


def detached(sandbox):
    repo = sandbox.repo()
    repo.git("switch", "-q", "--detach")
    return repo


def linked_worktree(sandbox):
    repo = sandbox.repo()
    repo.git("worktree", "add", "-q", "../linked")
    return repo.at("../linked")


def inside_a_submodule(sandbox):
    return sandbox.repo().add_submodule("lib")


def with_a_dirty_submodule(sandbox):
    repo = sandbox.repo()
    repo.add_submodule("lib").write({"README.md": "mine\n"})
    return repo


def with_an_uninitialised_submodule(sandbox):
    repo = sandbox.repo()
    repo.add_submodule("lib")
    repo.git("submodule", "deinit", "-q", "lib")
    return repo


def sparse(sandbox):
    repo = sandbox.repo(files={"README.md": "# App\n", "far/away": "x\n"})
    repo.git("sparse-checkout", "set", "near")
    return repo


def clean_filter(sandbox):
    repo = sandbox.repo()
    repo.git("config", "filter.strip.clean", "sed /output/d")
    repo.commit({".gitattributes": "README.md filter=strip\n", "README.md": "# App\noutput\n"})
    return repo


def autocrlf(sandbox):
    repo = sandbox.repo()
    repo.git("config", "core.autocrlf", "true")
    repo.commit({"README.md": "# App\r\nmixed\n"})
    return repo


def sha256(sandbox):
    return sandbox.repo(init=["--object-format=sha256"])


def with_an_empty_nested_repository(sandbox):
    repo = sandbox.repo()
    sandbox.repo("app/nested", files={}).write({"draft": "mine\n"})
    return repo


def unusual_settings(sandbox):
    repo = sandbox.repo("a b%é")
    settings = "color.ui=always diff.noprefix=true diff.external=false status.showUntrackedFiles=no diff.context=0"
    for setting in f"{settings} core.splitIndex=true core.untrackedCache=true index.version=4".split():
        repo.git("config", *setting.split("="))
    return repo


SHAPES = [
    unborn,
    detached,
    linked_worktree,
    inside_a_submodule,
    with_a_dirty_submodule,
    with_an_uninitialised_submodule,
    sparse,
    clean_filter,
    autocrlf,
    sha256,
    with_an_empty_nested_repository,
    unusual_settings,
]


@pytest.mark.parametrize("shape", SHAPES)
def test_steps_work_with_no_false_violation_and_can_be_undone(sandbox, agents, shape):
    repo = shape(sandbox)
    before = tree(repo)
    agents.on("work", write={"README.md": "# Changed\n", "src/new.py": "new\n"})
    result = repo.ok("plan", "work", "stage", "commit")
    assert "may not" not in result.err
    assert repo.subjects()[0] == "Add a greeting"
    assert repo.git("diff-tree", "-r", "--root", "--name-only", "HEAD").split()[1:] == [
        "PLAN.md",
        "README.md",
        "src/new.py",
    ]
    repo.ok("undo")
    assert tree(repo) == before


@pytest.mark.parametrize("shape", SHAPES)
def test_a_true_violation_is_put_back_byte_for_byte(sandbox, agents, shape):
    repo = shape(sandbox)
    before = tree(repo), repo.git("ls-files", "--stage", "-t")
    agents.on("plan", write={"README.md": "agent\n"}, shell="git add README.md")
    result = repo.run("plan")
    assert result.code == 1
    assert (tree(repo), repo.git("ls-files", "--stage", "-t")) == before
    follow_hint(repo, result)
    assert repo.read("README.md").strip() == "agent"


def test_odd_names_are_staged_checked_set_aside_and_restored(repo, agents):
    repo.write(dict.fromkeys(NAMES, "mine\n"))
    repo.ok("stage", "commit")
    assert repo.status() == []
    before = tree(repo)
    written = dict.fromkeys([*NAMES, *(f"new/{name}" for name in NAMES)], "agent\n")
    agents.on("plan", write=written)
    result = repo.run("plan")
    assert (result.code, tree(repo)) == (1, before)
    assert r"'new\nline'" in result.err
    assert "\x1b" not in result.err
    follow_hint(repo, result)
    assert {name: repo.read(name) for name in written} == written


def test_a_hooks_variables_do_not_redirect_a_step(repo, sandbox, agents):
    other = sandbox.repo("other")
    agents.on("work", write={"new": "x"}, shell="git add new")
    hook = {"GIT_DIR": str(other / ".git"), "GIT_INDEX_FILE": str(other / ".git/index")}
    repo.ok("work", "commit", env=hook)
    assert (len(repo.subjects()), len(other.subjects()), other.status()) == (2, 1, [])
