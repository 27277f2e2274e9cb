"""What is delivered has passed on exactly that tree, in a clean checkout."""

import shlex

import pytest

from harness.flows import PASS, define, statuses, worktrees
from harness.tasks import add_task, bring_to_testing, shown

RUN = ("task", "run", "1", "--auto")
FEATURE = {"greet.sh": "echo hi\n", "tests/greet.sh": '[ "$(sh greet.sh)" = hi ]\n'}
HIDDEN = FEATURE | {"greet.sh": ". lib/greet.sh\n", "lib/greet.sh": "echo hi\n"}


@pytest.fixture
def repo(sandbox):
    """Its `test` runs tests/*.sh, or those that it is given, and logs where."""
    repo = sandbox.repo(files={".gitignore": "lib/\n__pycache__/\n", "tests/whole.sh": "test ! -e BROKEN\n"})
    log = shlex.quote(str(sandbox.root / "suites.log"))
    repo.script("test", f'pwd >>{log}; for file in tests/${{1:-*}}.sh; do sh -e "$file" || exit 1; done')
    repo.commit()
    repo.agents.on("review", say=PASS)
    repo.agents.on("implement", write=FEATURE)
    return repo


def with_task(repo, proof="test", settings="", **fields):
    add_task(repo, criteria=[f"It greets. verify: `{proof}`"], **fields)
    repo.commit({".bus/dev.yml": settings} if settings else {})
    return repo.git("rev-parse", "HEAD")


def suites(repo):
    """The folders in which `test` ran."""
    log = repo.sandbox.root / "suites.log"
    return [line.rpartition("/")[2] for line in log.read_text().splitlines()] if log.exists() else []


def test_a_proof_that_needs_an_ignored_file_fails_and_the_file_is_named_and_kept(repo, agents):
    repo.script("greets", '[ "$(sh greet.sh)" = hi ]')
    before = with_task(repo, "greets")
    agents.on("implement", write={"greet.sh": HIDDEN["greet.sh"], "lib/greet.sh": "echo hi\n"})

    result = repo.run(*RUN, "--worktree")

    assert (result.code, repo.git("rev-parse", "HEAD")) == (1, before)
    assert "lib/greet.sh" in result.err
    assert "lib/greet.sh" in agents.calls("fix")[0].prompt
    assert repo.at(worktrees(repo)[0]).read("lib/greet.sh") == "echo hi\n"

    repo.at(worktrees(repo)[0]).write({".gitignore": ""})
    assert repo.run("flow", "continue", "1").code == 3
    repo.ok("flow", "continue", "1", "--answer", "yes")
    assert repo.read("lib/greet.sh") == "echo hi\n"


def test_an_ignored_file_that_nothing_needed_outlives_the_worktree(repo, agents):
    with_task(repo)
    agents.on("implement", write=FEATURE | {"lib/notes.md": "Worth keeping.\n", "__pycache__/a.pyc": ""})

    result = repo.ok(*RUN, "--worktree")

    assert "lib/notes.md" in result.err
    assert worktrees(repo) == []
    assert [path.read_text() for path in (repo / ".git").rglob("notes.md")] == ["Worth keeping.\n"]
    assert not list((repo / ".git").rglob("a.pyc"))


@pytest.mark.parametrize("flow", [("task", "--var", "task=1"), ("basic", "--var", "goal=Greet")])
def test_a_merge_into_the_kept_worktree_that_breaks_a_check_does_not_land(repo, agents, flow):
    with_task(repo)
    meanwhile = (
        f"cd {shlex.quote(str(repo.root))}; echo 'test ! -e greet.sh' >tests/none.sh; git add -A; git commit -qm New"
    )
    agents.on("implement", write=FEATURE, shell=meanwhile)
    assert "so an agent repairs that" in repo.run("flow", "run", *flow, "--auto", "--worktree").err
    kept = repo.at(worktrees(repo)[0])
    kept.git("stash", "-q", "--include-untracked")
    kept.git("merge", "-q", "main")

    result = repo.run("flow", "continue", "1")

    assert (result.code, repo.subjects()[0]) == (1, "New")
    assert "test (exit 1)" in result.err


def test_what_a_hook_adds_to_the_commit_is_checked_before_it_lands(repo):
    repo.hook("pre-commit", "touch BROKEN; git add BROKEN")
    before = repo.git("rev-parse", "HEAD")
    assert repo.run("flow", "run", "basic", "--var", "goal=Greet", "--worktree").code == 1
    assert repo.git("rev-parse", "HEAD") == before


def test_a_submodule_cannot_hide_a_file_either(repo, agents):
    repo.add_submodule("inner", {".gitignore": "hidden.sh\n"})
    with_task(repo)
    agents.on("implement", write=FEATURE | {"greet.sh": ". inner/hidden.sh\n", "inner/hidden.sh": "echo hi\n"})
    result = repo.run(*RUN, "--worktree")
    assert (result.code, "inner/hidden.sh" in result.err) == (1, True)


def test_a_test_and_its_code_inside_a_submodule_are_proven(repo, agents):
    repo.add_submodule("inner", {"tests/a.sh": "true\n"})
    repo.write({"tests/inner.sh": 'cd inner; for file in tests/*.sh; do sh -e "$file"; done\n'})
    with_task(repo)
    agents.on("implement", write={f"inner/{path}": text for path, text in FEATURE.items()})
    repo.ok(*RUN, "--worktree")
    assert shown(repo, "1")["evidence"] == "proven"


def test_work_lands_on_its_branch_after_the_user_has_switched_away(repo, agents):
    with_task(repo)
    agents.on("implement", write=FEATURE, shell=f"git -C {shlex.quote(str(repo.root))} switch -qc other")

    repo.ok(*RUN, "--worktree")

    assert (repo.git("show", "main:greet.sh"), repo.git("branch", "--show-current")) == ("echo hi", "other")
    assert (repo.status(), worktrees(repo), (repo / "greet.sh").exists()) == ([], [], False)


def test_a_branch_that_moved_gets_copies_and_nothing_of_the_one_that_the_user_switched_to(repo, agents):
    with_task(repo)
    git = f"git -C {shlex.quote(str(repo.root))}"
    commit = f"{git} commit -q --allow-empty -m"
    agents.on("implement", write=FEATURE, shell=f"{commit} Moved; {git} switch -qc other; {commit} Other")

    repo.ok(*RUN, "--worktree")

    assert repo.git("log", "-2", "--format=%s", "main").splitlines() == ["Add a greeting", "Moved"]


def test_a_good_change_runs_the_suite_three_times_and_a_pass_is_kept_for_the_next_run(repo, agents):
    define(repo, "look", "a: {run: '@check', ok: done}")
    with_task(repo)
    repo.ok(*RUN, "--worktree")
    assert (len(suites(repo)), shown(repo, "1")["evidence"]) == (3, "proven")
    assert "proven: a test fails without the change" in agents.calls("review")[0].prompt

    repo.ok("flow", "run", "look", "--worktree")
    assert len(suites(repo)) == 3


def test_a_pass_is_not_kept_when_a_copied_file_changes(repo, agents):
    repo.write({"tests/env.sh": "grep -q good lib/env\n", "lib/env": "good\n"})
    repo.commit({".bus/dev.yml": "worktree: {copy: [lib]}\n"})
    define(repo, "look", "a: {run: '@check', ok: done}")
    repo.ok("flow", "run", "look", "--worktree")
    repo.write({"lib/env": "bad\n"})
    assert repo.run("flow", "run", "look", "--worktree").code == 1


def test_a_flaky_check_costs_no_agent_and_is_no_evidence(repo, agents):
    with_task(repo)
    once = shlex.quote(str(repo.sandbox.root / "once"))
    agents.on("implement", write=FEATURE | {"tests/flaky.sh": f"test -e {once} || {{ touch {once}; false; }}\n"})

    result = repo.ok(*RUN, "--worktree")

    assert "flaky" in result.err
    assert (agents.calls("fix"), shown(repo, "1")["evidence"]) == ([], "checked")


def test_a_check_that_is_flaky_at_the_start_proves_nothing(repo, agents):
    once = shlex.quote(str(repo.sandbox.root / "once"))
    repo.write({"tests/flaky.sh": f"test -e {once} || {{ touch {once}; false; }}\n"})
    with_task(repo)
    agents.on("implement", write={"NOTES.md": "Done.\n"})
    assert "flaky" in repo.ok(*RUN, "--worktree").err
    assert shown(repo, "1")["evidence"] == "checked"


def test_in_place_the_clean_checkout_gets_the_users_ignored_files_if_it_needs_them(repo, agents):
    repo.commit({"tests/env.sh": "test -e lib/env\n"})
    repo.write({"lib/env": ""})
    agents.on("implement", write=FEATURE | {"lib/test.log": ""})
    repo.ok("flow", "run", "basic", "--var", "goal=Greet")
    assert agents.calls("fix") == []


def test_in_place_what_an_inline_agent_hides_is_noticed(repo):
    inline = {"CLAUDECODE": "1"}
    assert repo.run("flow", "run", "basic", "--var", "goal=Greet", env=inline).code == 3
    repo.write(HIDDEN)
    assert "only in the working tree" in repo.run("flow", "continue", "1", env=inline).err


@pytest.mark.parametrize("existing", [{}, {"lib/mine.txt": "mine\n"}])
def test_in_place_an_agents_ignored_file_cannot_carry_a_pass(repo, agents, existing):
    with_task(repo)
    repo.write(existing)
    agents.on("implement", write=HIDDEN)

    result = repo.run(*RUN)

    assert (result.code, statuses(repo)) == (1, ["wip"])
    assert "lib/greet.sh" in agents.calls("fix")[0].prompt


def test_in_place_an_agent_cannot_start_to_ignore_a_file_that_the_checks_need(repo, agents):
    repo.write({"hi.sh": "echo hi\n"})
    agents.on("implement", write=FEATURE | {"greet.sh": ". ./hi.sh\n"}, shell="echo hi.sh >>.gitignore")
    result = repo.run("flow", "run", "basic", "--var", "goal=Greet")
    assert (result.code, "hi.sh" in agents.calls("fix")[0].prompt) == (1, True)


@pytest.mark.parametrize(
    ("extra", "places"), [("__pycache__/a.pyc", ["app"]), ("lib/x", ["app", "app.bus-dev-clean-1"])]
)
def test_in_place_the_users_files_count_and_a_tool_cache_triggers_nothing(repo, agents, extra, places):
    repo.write({"hi.sh": "echo hi\n"})
    agents.on("implement", write=FEATURE | {"greet.sh": ". ./hi.sh\n", extra: ""})
    repo.ok("flow", "run", "basic", "--var", "goal=Greet")
    assert suites(repo) == places


@pytest.mark.parametrize("line", ["'@check'", "test"])
def test_a_flow_of_the_users_own_pays_no_agent_for_what_a_worktree_lacks(repo, agents, line):
    repo.script("test", "test -d local")
    repo.commit({".gitignore": "local/\n"})
    repo.write({"local/data": ""})
    define(repo, "mine", "a: {agent: '@implement', ok: b}", f"b: {{run: {line}, ok: done}}")
    result = repo.run("flow", "run", "mine", "--worktree")
    assert (result.code, "fail in a fresh worktree" in result.err, agents.calls()) == (1, True, [])


def test_a_flow_of_the_users_own_that_runs_no_check_gains_none(repo, agents):
    define(repo, "mine", "a: {agent: '@implement', ok: b}", "b: {run: '@snapshot -m Mine', ok: done}")
    agents.on("implement", write={"BROKEN": ""})
    repo.ok("flow", "run", "mine", "--worktree")
    assert (repo.subjects()[0], suites(repo)) == ("Mine", [])


@pytest.mark.parametrize(
    ("settings", "tags", "verdict", "warned"),
    [
        ("", [], "PASS", True),
        ("prove: require", [], "PARTIAL", True),
        ("prove: require", ["refactor"], "PASS", False),
        ("prove: off", [], "PASS", False),
    ],
)
def test_a_proof_that_passed_before_the_task_is_only_checked(repo, settings, tags, verdict, warned):
    with_task(repo, settings=settings, tags=tags)
    bring_to_testing(repo, "1", {"more.sh": "true\n"})

    result = repo.run("task", "verify", "1", "--json")

    assert (result.json["verdict"], result.json["evidence"], shown(repo, "1")["evidence"]) == (
        verdict,
        *["checked"] * 2,
    )
    assert ("nothing shows that it was needed" in result.err) == warned
    assert len(suites(repo)) == 1 + (settings != "prove: off")


def test_a_tag_that_was_added_after_the_start_excuses_nothing(repo):
    with_task(repo, settings="prove: require", tags=["later"])
    bring_to_testing(repo, "1", {"NOTES.md": "Done.\n"})
    path = shown(repo, "1")["path"]
    repo.write({path: repo.read(path).replace("later", "refactor")})
    assert repo.run("task", "verify", "1", "--json").json["verdict"] == "PARTIAL"


def test_a_person_may_allow_a_changed_exam(repo):
    with_task(repo)
    bring_to_testing(repo, "1", {"BROKEN": "", "tests/whole.sh": "test -d tests\n"})
    assert "tests/whole.sh was weakened" in repo.run("task", "verify", "1").err
    repo.ok("task", "verify", "1", "--allow-suppressions")
    assert "allowed: tests/whole.sh was weakened" in shown(repo, "1")["sections"]["History"]


def test_a_proof_that_runs_only_in_the_users_checkout_is_not_proven(repo):
    repo.write({"tests/env.sh": "test -e lib/env\n", "lib/env": ""})
    with_task(repo)
    bring_to_testing(repo, "1", {"NOTES.md": "Done.\n"})
    assert repo.ok("task", "verify", "1", "--json").json["evidence"] == "checked"


def test_the_reviewer_is_told_of_a_new_test_that_skips_itself(repo, agents):
    with_task(repo)
    optional = "def test_big():\n    if not DATA.exists():\n        pytest.skip('no data')\n"
    agents.on("implement", write=FEATURE | {"tests/test_big.py": optional})
    repo.ok(*RUN)
    assert "skips itself on some machines: tests/test_big.py:3" in agents.calls("review")[0].prompt


@pytest.mark.parametrize(
    ("plan", "written", "said"),
    [("# Plan\n\n## Greet\n", None, "no checkboxes"), ("- [ ] Greet\n", "- [-] Greet\n", "1 open plan item")],
)
def test_loop_is_done_only_when_each_item_has_an_x(repo, agents, plan, written, said):
    repo.commit({"PLAN.md": plan})
    agents.on("work", write={"PLAN.md": written or plan})
    result = repo.run("loop", "work")
    assert (result.code, said in result.err) == (1, True)


def test_an_item_that_an_agent_unchecks_is_warned_of(repo, agents):
    repo.commit({"PLAN.md": "- [x] Greet\n- [ ] Wave\n"})
    agents.on("work", write={"PLAN.md": "- [ ] Greet\n- [x] Wave\n"})
    assert "unchecked 1 item in PLAN.md: Greet" in repo.ok("work").err


@pytest.mark.parametrize("command", [("cycle",), ("loop", "--max", "1", "work", "stage", "commit")])
@pytest.mark.parametrize("required", [False, True])
def test_a_commit_says_that_it_is_unchecked_or_is_refused(repo, agents, command, required):
    repo.commit({"PLAN.md": "- [ ] Greet\n", ".bus/dev.yml": f"commit_requires_checks: {str(required).lower()}\n"})
    before = repo.git("rev-parse", "HEAD")
    agents.on("work", write={"BROKEN": ""})

    result = repo.run(*command)

    assert ("test (exit 1)" if required else "commit is unchecked") in result.err
    assert (repo.git("rev-parse", "HEAD") == before) == required


def test_a_required_check_is_of_what_is_staged(repo):
    repo.commit({".bus/dev.yml": "commit_requires_checks: true\n"})
    repo.write(FEATURE)
    repo.git("add", "tests")
    assert repo.run("commit", "-m", "Greet").code == 1
    repo.git("add", "greet.sh")
    repo.write({"BROKEN": ""})
    assert "unchecked" not in repo.ok("commit", "-m", "Greet").err


def test_a_flow_that_runs_a_check_by_its_name_goes_through_the_gate(repo, agents):
    states = "a: {agent: '@implement', ok: b}", "b: {run: test, ok: c}", "c: {run: '@snapshot -m Mine', ok: done}"
    define(repo, "mine", *states)
    agents.on("implement", write=HIDDEN)

    result = repo.run("flow", "run", "mine", "--worktree")

    assert (result.code, "Mine" in repo.subjects()) == (1, False)
    assert "did not land" in result.err


def test_accept_runs_the_checks_from_a_branch_that_has_none(repo):
    repo.ok("do", "Add a greeting")
    repo.commit({"BROKEN": ""})
    before = repo.git("rev-parse", "main")
    repo.git("switch", "-q", "--orphan", "pages")
    repo.git("commit", "-q", "--allow-empty", "-m", "Pages")

    result = repo.run("accept")

    assert (result.code, repo.git("rev-parse", "main")) == (1, before)
    assert "did not land" in result.err
