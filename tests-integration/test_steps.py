"""plan, spec, work, e2e, stage and prompt actions: what each is told, and what bus-dev does afterwards."""

from pathlib import Path

import httpx
import pytest
import respx

RULE = ".cursor/rules/app.mdc"
PLAN = "# Plan\n\n- [x] Print hello\n- [ ] Add a greeting\n"
SITE = {"BUS_DEV_DOCS_BASE_URL": "https://docs.test/", "ALL_PROXY": ""}


def test_steps_run_in_order_and_stop_at_the_first_failure(repo, agents):
    agents.on("work", exit=7)
    result = repo.run("spec", "work", "e2e")
    assert result.code == 1
    assert agents.steps() == ["spec", "work"]


@pytest.mark.parametrize("step", ["plan", "spec", "work", "e2e", "stage"])
def test_a_step_works_at_the_root_and_keeps_its_streams_apart(repo, agents, step):
    repo.write({"new.txt": "x"})
    agents.on(step, write={"plan": {"PLAN.md": "- [ ] A\n"}, "spec": {"AGENTS.md": "A\n"}}.get(step, {}), say="Spoken.")
    result = repo.at("src").ok(step, "--model", "large")
    assert [call.cwd for call in agents.calls()] == [str(repo.root)]
    assert result.out == "Spoken.\n"
    assert result.err.startswith(f"bus-dev: {step}: agent claude, model large\n")
    assert "Spoken." not in result.err


@pytest.mark.parametrize("step", ["plan", "spec", "work", "e2e", "stage", "commit", "triage"])
def test_a_step_needs_a_repository(sandbox, agents, step):
    result = sandbox.folder("plain").run(step)
    assert (result.code, agents.calls()) == (2, [])
    assert "not in a Git repository" in result.err


def test_plan_writes_only_unchecked_items_in_the_agents_order(repo, agents):
    repo.commit({"PLAN.md": PLAN})
    agents.on("plan", write={"PLAN.md": "# Plan\n\n- [ ] Fix the crash\n- [x] Print hello\n- [ ] Add a greeting\n"})
    repo.ok("plan")
    assert repo.read("PLAN.md") == "# Plan\n\n- [ ] Fix the crash\n- [ ] Add a greeting\n"
    assert repo.status() == [" M PLAN.md"]
    prompt = agents.calls()[0].prompt
    for told in (PLAN, "highest priority first", "one line long", "Leave out implementation steps"):
        assert told in prompt


def test_the_same_repository_gives_the_same_prompt(repo, agents):
    repo.commit({"PLAN.md": "- [ ] Add a greeting\n"})
    repo.ok("plan")
    repo.ok("plan")
    first, second = agents.calls()
    assert first.prompt == second.prompt
    assert repo.status() == []


def test_plan_prunes_items_however_they_are_written(repo, agents):
    fence = "```\n- [x] An example\n```\n"
    written = f"* [X] Star\n* [ ] Open\n  - [x] Nested\n\n1. [x] Numbered,\n   on two lines\n\n{fence}"
    agents.on("plan", write={"PLAN.md": written})
    repo.ok("plan")
    assert repo.read("PLAN.md") == f"* [ ] Open\n\n{fence}"


@pytest.mark.parametrize("written", ["", "- [x] Done\n"])
def test_a_plan_with_nothing_open_says_so(repo, agents, written):
    agents.on("plan", write={"PLAN.md": written})
    repo.ok("plan")
    assert repo.read("PLAN.md") == "No open items were found.\n"


@pytest.mark.parametrize(("step", "file"), [("plan", "PLAN.md"), ("spec", "AGENTS.md")])
def test_a_step_that_does_not_write_its_file_fails(repo, agents, step, file):
    agents.on(step, say="I wrote it.")
    result = repo.run(step)
    assert result.code == 1
    assert f"did not write {file}" in result.err


@pytest.mark.parametrize(("step", "file"), [("plan", "PLAN.md"), ("spec", "AGENTS.md")])
def test_a_step_that_deletes_its_file_has_it_put_back(repo, agents, step, file):
    repo.write({file: "- [ ] Mine\n"})
    agents.on(step, shell=f"rm {file}")
    assert repo.run(step).code == 1
    assert repo.read(file) == "- [ ] Mine\n"


@pytest.mark.parametrize("step", ["plan", "spec", "e2e", "stage"])
def test_only_work_may_change_source(repo, agents, step):
    repo.write({"new.txt": "x"})
    agents.on(step, write={"src/app.py": "broken"})
    assert repo.run(step).code == 1
    assert repo.status() == ["?? new.txt"]


@pytest.mark.parametrize("step", ["plan", "work", "e2e"])
def test_a_plan_saved_on_windows_gives_the_same_prompt(repo, agents, step):
    for text in (PLAN, "\ufeff" + PLAN.replace("\n", "\r\n"), PLAN.rstrip()):
        repo.write({"PLAN.md": text})
        repo.ok(step)
    assert len({call.prompt for call in agents.calls()}) == 1


@pytest.mark.parametrize(
    ("step", "file"),
    [("plan", "PLAN.md"), ("work", "PLAN.md"), ("e2e", "PLAN.md"), ("spec", "AGENTS.md"), ("spec", RULE)],
)
def test_a_file_that_is_not_utf8_stops_the_run_before_it_starts(repo, agents, step, file):
    repo.write({file: "- [ ] Café\n".encode("utf-16")})
    repo.script("first", "touch ran")
    result = repo.run("first", step)
    assert result.code == 2
    assert f"{file} is not UTF-8" in result.err
    assert not (repo / "ran").exists()


def test_spec_creates_and_then_refines(repo, agents):
    repo.ok("spec")
    repo.ok("spec")
    created, refined = agents.calls()
    assert f"Create {repo / 'AGENTS.md'}" in created.prompt
    assert f"Refine {repo / 'AGENTS.md'}" in refined.prompt
    assert repo.status() == ["?? AGENTS.md"]


def test_spec_merges_the_cursor_rule_and_undo_brings_it_back(repo, agents):
    repo.commit({RULE: "Keep {{BRACES}}.\n", ".cursor/rules/other.mdc": "Another rule.\n"})
    repo.ok("spec")
    assert "Keep {{BRACES}}." in agents.calls()[0].prompt
    assert "Another rule." not in agents.calls()[0].prompt
    assert repo.status() == [f" D {RULE}", "?? AGENTS.md"]
    repo.ok("undo")
    assert repo.status() == []


@pytest.mark.parametrize("move", [{}, {"write": {"AGENTS.md": "\n"}}, {"write": {"AGENTS.md": "New\n"}, "exit": 1}])
def test_the_cursor_rule_stays_unless_it_was_merged(repo, agents, move):
    repo.commit({RULE: "Use tabs.\n", "AGENTS.md": "Old\n"})
    agents.on("spec", move)
    repo.run("spec")
    assert repo.read(RULE) == "Use tabs.\n"


def test_an_ignored_cursor_rule_is_not_lost(repo):
    repo.commit({".gitignore": ".cursor/\n", RULE: "Use tabs.\n"})
    copy = repo.ok("spec").err.partition("there is a copy at ")[2].splitlines()[0]
    assert not (repo / RULE).exists()
    assert Path(copy).read_text() == "Use tabs.\n"


def test_a_cursor_rule_outside_the_repository_is_left_alone(repo, sandbox, agents):
    shared = sandbox.folder("shared")
    shared.write({"rules/app.mdc": "Shared rule.\n"})
    (repo / ".cursor").symlink_to(shared.root)
    repo.ok("spec")
    assert (shared / "rules/app.mdc").exists()
    assert "Shared rule." not in agents.calls()[0].prompt


def test_agents_md_may_be_a_link(repo):
    (repo / "AGENTS.md").symlink_to("CLAUDE.md")
    repo.commit({"CLAUDE.md": "Old\n"})
    repo.ok("spec")
    assert repo.status() == [" M CLAUDE.md"]


@pytest.mark.parametrize("step", ["work", "e2e"])
def test_the_plan_is_given_only_when_there_is_one(repo, agents, step):
    repo.ok(step)
    repo.write({"PLAN.md": PLAN})
    repo.ok(step)
    without, with_plan = (call.prompt for call in agents.calls())
    assert "Read PLAN.md first" not in without
    for told in (PLAN, "Read PLAN.md first", "Never remove or reword a checked item"):
        assert told in with_plan


def test_work_changes_code_and_checks_items_off(repo, agents):
    repo.commit({"PLAN.md": PLAN})
    done = PLAN.replace("[ ]", "[x]")
    agents.on("work", write={"PLAN.md": done, "src/app.py": "print('hi')\n", "README.md": "# App\nIt greets.\n"})
    assert "warning" not in repo.ok("work").err
    assert repo.read("PLAN.md") == done
    assert repo.status() == [" M PLAN.md", " M README.md", " M src/app.py"]


@pytest.mark.parametrize("step", ["work", "e2e", "tidy"])
@pytest.mark.parametrize("checked", ["- [x] Print hello\n", "* [X] Print\n  hello\n", "1. [x] Print hello\n"])
def test_a_checked_item_that_is_dropped_comes_back(repo, agents, step, checked):
    repo.commit({"PLAN.md": f"{checked}- [ ] Add a greeting\n", ".bus/dev/tidy.txt": "Tidy up."})
    agents.on(step, write={"PLAN.md": "- [x] Add a greeting\n"})
    assert "put back: Print hello" in repo.ok(step).err
    assert repo.read("PLAN.md") == f"{checked}- [x] Add a greeting\n"


def test_work_that_deletes_open_items_is_warned_of(repo, agents):
    repo.commit({"PLAN.md": PLAN})
    agents.on("work", write={"PLAN.md": "- [x] Print hello\n"})
    assert "work removed 1 open item from PLAN.md" in repo.ok("work").err


def test_e2e_covers_checked_items_and_the_rest_of_the_documents(repo, agents):
    repo.commit({"PLAN.md": PLAN})
    agents.on("e2e", write={"tests/e2e.sh": "true\n", "helper.sh": "true\n"})
    assert "set aside: helper.sh" in repo.ok("e2e").err
    assert repo.status() == ["?? tests/e2e.sh"]
    prompt = agents.calls()[0].prompt
    assert "verify that an end-to-end test covers it fully" in prompt
    assert "whatever the plan says, go on to the other documented behaviour" in prompt


@pytest.mark.parametrize(("files", "script"), [(None, "e2e_bus_accounts.sh"), ({"tests/e2e.sh": ""}, "e2e.sh")])
def test_a_bus_module_is_told_the_name_of_its_e2e_script(sandbox, agents, files, script):
    sandbox.repo("bus-accounts", files).ok("e2e")
    assert f"a Bash script, tests/{script} " in agents.calls()[0].prompt


def test_stage_with_nothing_to_stage_needs_no_agent(repo, agents):
    agents.install()
    repo.write({"README.md": "staged already"})
    repo.git("add", "README.md")
    assert "nothing to stage" in repo.ok("stage").err
    assert repo.status() == ["M  README.md"]


def test_stage_stages_what_the_agent_leaves(repo, agents):
    repo.write({"src/new.py": "x", "README.md": "new", "out.log": "x", "scratch.tmp": "x"})
    (repo / "src/app.py").unlink()
    agents.on("stage", write={".gitignore": "*.log\n"}, shell="rm scratch.tmp")
    assert "stage: deleted scratch.tmp" in repo.ok("stage").err
    assert repo.status() == ["A  .gitignore", "M  README.md", "D  src/app.py", "A  src/new.py"]
    assert (repo / "out.log").exists()
    assert "untracked: scratch.tmp" in agents.calls()[0].prompt
    assert repo.subjects() == ["Start the project"]


def test_stage_stages_nothing_after_a_failed_agent(repo, agents):
    repo.write({"new.txt": "x"})
    agents.on("stage", exit=1)
    assert repo.run("stage").code == 1
    assert repo.status() == ["?? new.txt"]


def test_stage_stays_out_of_submodules(repo):
    library = repo.add_submodule("lib")
    library.write({"README.md": "changed"})
    repo.write({"new.txt": "x"})
    repo.ok("stage")
    assert library.status() == [" M README.md"]
    assert repo.git("diff", "--cached", "--name-only") == "new.txt"


def test_iterate_twice_runs_every_step_twice(repo, agents):
    agents.on("work", shell="echo more >> README.md")
    repo.ok("iterate", "iterate")
    assert agents.steps() == ["spec", "plan", "work", "e2e", "stage", "commit"] * 2
    assert len(repo.subjects()) == 3


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff{}\r\n", "{}"])
def test_a_prompt_action_is_rendered_with_the_catalog(repo, agents, saved):
    repo.write({".bus/dev/review.txt": saved.replace("{}", "Review {{MODULE_NAME}}, {{MODULE_NAME}}: {{PLAN_FILE}}")})
    agents.on("review", say="Looks fine.")
    assert repo.ok("review").out == "Looks fine.\n"
    assert agents.calls()[0].prompt.strip() == "Review app, app: PLAN.md"


def test_a_prompt_action_gets_every_variable_that_context_prints(repo, agents):
    printed = repo.ok("context").out
    keys = [line.partition("=")[0] for line in printed.splitlines()]
    repo.write({".bus/dev/all.txt": "".join(f"{key}={{{{{key}}}}}\n" for key in keys)})
    repo.ok("all")
    assert agents.calls()[0].prompt == printed


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_an_unknown_placeholder_stops_the_run_before_any_agent(repo, agents, flags):
    repo.write({".bus/dev/review.txt": "Review\n{{MODULE}}\n"})
    result = repo.run(*flags, "plan", "review")
    assert (result.code, agents.calls()) == (2, [])
    assert ".bus/dev/review.txt:2: unknown placeholder {{MODULE}}" in result.err
    assert "did you mean {{MODULE_NAME}}?" in result.err


def test_a_prompt_action_may_commit(repo, agents):
    repo.commit({".bus/dev/ship.txt": "Commit a note."})
    agents.on("ship", shell="echo x > note && git add note && git commit -qm 'Add a note'")
    assert "warning" not in repo.ok("ship").err
    assert repo.subjects()[0] == "Add a note"


def test_files_in_the_repository_cannot_replace_a_built_in_prompt(repo, agents):
    repo.write({".bus/dev/work.txt": "Do something else."})
    repo.ok("work")
    assert agents.calls()[0].prompt.startswith("# bus-dev: work\n")


@pytest.fixture
def site():
    with respx.mock(assert_all_called=False) as router:
        yield router


def test_reference_docs_are_fetched_once_and_the_agent_can_read_them(sandbox, agents, site):
    site.get("https://docs.test/sdd/bus-x").respond(html="<h1>Module design</h1>")
    site.get().respond(text="Other page")
    module = sandbox.repo("bus-x")
    named = f"grep -o 'local copy: [^)]*' '{agents.folder}/calls.ndjson' | cut -d' ' -f3-"
    agents.on("work", shell=f'{named} > copies; while read -r copy; do cat "$copy"; done < copies > seen')
    module.ok("spec", "plan", "work", "e2e", env=SITE)
    assert site.calls.call_count == 3
    assert "# Module design" in module.read("seen")
    for call in agents.calls():
        for page in ("sdd", "sdd/bus-x", "modules/bus-x"):
            assert f"- https://docs.test/{page} (local copy: " in call.prompt
    assert not any(Path(copy).exists() for copy in module.read("copies").splitlines())


@pytest.mark.parametrize("trouble", [httpx.ConnectError("no route"), httpx.Response(404)])
def test_missing_reference_docs_are_only_a_warning(sandbox, agents, site, trouble):
    site.get().mock(side_effect=[trouble] * 3)
    assert "warning: could not fetch" in sandbox.repo("bus-x").ok("plan", env=SITE).err
    assert "https://docs.test/sdd/bus-x (no copy" in agents.calls()[0].prompt


def test_any_repository_may_name_a_docs_site(repo, agents, site):
    site.get().respond(text="Page")
    repo.ok("plan", env=SITE)
    assert "https://docs.test/sdd/app (local copy" in agents.calls()[0].prompt
    assert "BusDK" not in agents.calls()[0].prompt


def test_other_repositories_fetch_nothing_and_hear_nothing_of_busdk(repo, agents):
    assert "fetch" not in repo.ok("cycle").err
    assert [call.step for call in agents.calls() if "busdk" in call.prompt.lower().replace(str(repo.root), "")] == []


def test_a_plan_with_no_checkboxes_is_not_taken_for_finished(repo, agents):
    agents.on("plan", write={"PLAN.md": "# Plan\n\n1. Add a parser\n"})
    result = repo.run("plan")
    assert (result.code, repo.read("PLAN.md")) == (1, "# Plan\n\n1. Add a parser\n")
    assert "no checkboxes" in result.err


def test_spec_may_not_empty_the_instructions(repo, agents):
    repo.write({"AGENTS.md": "My rules.\r\n"})
    agents.on("spec", write={"AGENTS.md": "\n"})
    assert (repo.run("spec").code, repo.read("AGENTS.md")) == (1, "My rules.\r\n")


def test_the_prompt_says_which_limits_the_user_has_lifted(repo, agents):
    repo.commit({".bus/dev.yml": "allow_network: [work]\n"})
    repo.ok("set", "allow-dirs-for", "work", "../other")
    repo.ok("plan", "work")
    plan, work = (call.prompt for call in agents.calls())
    assert "You may use the network" in work and f"- {repo.root.parent / 'other'}\n" in work
    assert "Exceptions to the rules" not in plan
