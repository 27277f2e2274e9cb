"""The driver, in a project that sdlc manages."""

import pytest

from harness.confining import allow_confining
from harness.driving import Door, settled, tick
from harness.flows import worktrees


@pytest.fixture
def repo(sandbox):
    sandbox.agents.install("claude", "codex")
    return sandbox.repo()


def features(repo, **phases):
    files = {f".sdlc/features/{slug}/manifest.yaml": f"slug: {slug}\nphase: {text}\n" for slug, text in phases.items()}
    repo.commit(files)


def test_the_first_feature_by_slug_goes_to_claude_in_the_checkout(repo, agents):
    held = "review\ntasks: [{title: 'skip:autonomous: wait', status: pending}]"
    features(repo, alpha=held, gamma="qa", beta="implementation")
    door = Door(repo)
    agents.on("*", write={"made.txt": ""}, shell=door.shell)

    data = tick(repo, wait=False, env={"BUS_DEV_AGENT": "codex"})
    door.wait()

    assert (data["slug"], data["phase"], data["directive"]) == ("beta", "implementation", "/sdlc-next beta")
    assert (repo / ".sdlc/.dev-driver.lock").exists()
    door.open()
    settled(repo)
    (call,) = agents.calls()
    assert (call.runtime, call.prompt.strip(), call.cwd) == ("claude", "/sdlc-next beta", str(repo.root))
    assert (repo.status(), worktrees(repo)) == (["?? made.txt"], [])


def test_a_step_that_commits_an_environment_file_fails(repo, agents):
    features(repo, a="implementation")
    agents.on("*", write={".env": "A=1\n"}, shell="git add .env; git commit -qm Add")
    tick(repo)
    assert "the agent committed .env" in repo.ok("runs", "show", "1").out


def test_a_wave_starts_when_every_feature_is_planned_or_ready(repo, agents):
    repo.write({".sdlc/milestones/v1/manifest.yaml": "slug: v1\nfeatures: [a, b]\n"})
    features(repo, a="planned", b="draft")
    assert tick(repo)["action"] == "idle"
    features(repo, b="ready")
    assert tick(repo) == {"action": "wave_started", "milestone": "v1"}
    assert agents.calls()[0].prompt.strip() == "/sdlc-run-wave v1"


def test_its_checks_are_shell_lines(repo):
    checks = "checks: [{name: test, script: 'true && true'}, {name: clippy, script: 'no-such-program'}]\n"
    repo.write({".sdlc/tools/quality-check/config.yaml": checks})
    features(repo, a="qa")
    assert tick(repo) == {"action": "quality_failing", "failed_checks": ["clippy"]}


@pytest.mark.parametrize(("mode", "failed"), [("require", ["a key"]), ("off", None)])
def test_its_checks_are_confined(sandbox, repo, mode, failed):
    allow_confining(sandbox)
    sandbox.folder("home").write({".ssh/id_test": "made up"})
    checks = "checks: [{name: test, script: 'cat README.md'}, {name: a key, script: 'cat ~/.ssh/id_test'}]\n"
    repo.write({".sdlc/tools/quality-check/config.yaml": checks, ".bus/dev.yml": f"sandbox: {mode}\n"})
    features(repo, a="qa")
    assert tick(repo).get("failed_checks") == failed


TOUCH = "echo '# touched' >> .sdlc/features/a/manifest.yaml"


@pytest.mark.parametrize(
    ("move", "fourth"),
    [({"exit": 1}, "b"), ({"exit": 1, "shell": TOUCH}, "b"), ({"say": "All done."}, "b"), ({"shell": TOUCH}, "a")],
)
def test_a_feature_that_fails_or_stands_still_is_parked(repo, agents, move, fourth):
    features(repo, a="qa", b="qa")
    agents.on("*", containing="/sdlc-next a", **move)
    assert [tick(repo)["slug"] for _ in range(4)] == ["a", "a", "a", fourth]


def test_a_wave_that_starts_nothing_is_parked(repo):
    repo.write({".sdlc/milestones/folder/manifest.yaml": "slug: v1\nfeatures: [a]\n"})
    features(repo, a="ready")
    assert [tick(repo)["action"] for _ in range(4)] == ["wave_started"] * 3 + ["idle"]


def test_a_slash_command_goes_to_no_other_runtime(repo, agents):
    features(repo, a="qa")
    assert "needs claude" in repo.run("drive", env={"BUS_AGENT_DISABLE": "claude"}).json["error"]
    assert agents.calls() == []
