"""`triage` in its three contexts."""

import pytest

from busdev_lock import directory_lock

STATUS, OWN, OTHER = "docs/implementation/development-status.md", "docs/modules/bus-x.md", "docs/modules/bus-y.md"
DOCS = {OWN: "x\n", OTHER: "y\n", "docs/sdd/bus-x.md": "design\n", "docs/workflow/pay.md": "pay\n", "site.py": "code\n"}
MODES = ["docs", "superproject", "module"]


@pytest.fixture
def layout(sandbox):
    """For a mode: where triage is run, and the docs repository."""

    def build(mode):
        if mode == "superproject":
            top = sandbox.repo("top")
            return top, top.add_submodule("docs", DOCS)
        docs = sandbox.repo("docs", DOCS)
        return docs if mode == "docs" else sandbox.repo("bus-x"), docs

    return build


def pages(docs, *names):
    return {str(docs / name): "updated\n" for name in names}


@pytest.mark.parametrize("mode", MODES)
def test_triage_updates_the_pages_of_its_mode_and_undo_takes_them_back(layout, agents, mode):
    here, docs = layout(mode)
    names = [OWN, *([] if mode == "module" else [OTHER])]
    agents.on("*", write=pages(docs, STATUS, "docs/workflow/new.md", *names))
    result = here.ok("triage")
    assert "triage: agent claude, model auto" in result.err
    assert "warning" not in result.err
    (call,) = agents.calls()
    assert call.step == f"triage-{mode}"
    assert str(docs / STATUS) in call.prompt
    assert docs.status() == [*(f" M {name}" for name in names), f"?? {STATUS}", "?? docs/workflow/new.md"]
    here.ok("undo")
    assert (docs.status(), here.status()) == ([], [])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("deed", ["echo bad > site.py", "echo bad > docs/workflow/pay.md", f"rm {OWN}"])
def test_anything_else_in_the_docs_is_put_back(layout, agents, mode, deed):
    here, docs = layout(mode)
    docs.write({"site.py": "my own edit\n"})
    agents.on("*", shell=f"cd '{docs.root}' && {deed}")
    assert here.run("triage").code == 1
    assert docs.status() == [" M site.py"]
    assert docs.read("site.py") == "my own edit\n"


@pytest.mark.parametrize("mode", MODES)
def test_a_commit_in_the_docs_is_caught(layout, agents, mode):
    here, docs = layout(mode)
    agents.on("*", write=pages(docs, OWN), shell=f"git -C '{docs.root}' commit -qam Triage")
    result = here.run("triage")
    assert result.code == 1
    assert "made a commit" in result.err


def test_a_module_may_not_touch_another_modules_page(layout, agents):
    here, docs = layout("module")
    agents.on("*", write=pages(docs, OWN, OTHER, "docs/sdd/new.md"))
    result = here.run("triage")
    assert result.code == 1
    assert f"put back: {OTHER}" in result.err
    assert docs.status() == [f" M {OWN}"]


@pytest.mark.parametrize("mode", ["superproject", "module"])
def test_source_and_tests_are_never_touched(layout, agents, mode):
    here, _ = layout(mode)
    module = here.add_submodule("bus-x") if mode == "superproject" else here
    agents.on("*", write=pages(module, "src/app.py", "tests/test_new.py", OWN))
    assert here.run("triage").code == 1
    assert module.status() == []


def test_a_module_of_a_superproject_writes_to_its_sibling_submodule(layout, agents):
    top, docs = layout("superproject")
    module = top.add_submodule("bus-x")
    agents.on("*", write=pages(docs, OWN))
    module.ok("triage")
    assert agents.steps() == ["triage-module"]
    assert str(docs.root) in agents.calls()[0].argv
    assert docs.status() == [f" M {OWN}"]


def test_module_and_docs_may_be_plain_folders_of_one_repository(sandbox, agents):
    files = {f"docs/{name}": text for name, text in DOCS.items()}
    top = sandbox.repo("top", {**files, "bus-x/.bus/dev/a.txt": "A", "bus-x/main.go": "code"})
    agents.on("*", write=pages(top, f"docs/{OWN}", f"docs/{OTHER}", "bus-x/main.go"))
    assert top.at("bus-x").run("triage").code == 1
    assert top.status() == [f" M docs/{OWN}"]


def test_the_sibling_may_be_a_link(sandbox, agents):
    docs = sandbox.repo("elsewhere/site", DOCS)
    (sandbox.root / "docs").symlink_to(docs.root)
    agents.on("*", write=pages(docs, OWN, OTHER))
    assert sandbox.repo("bus-x").run("triage").code == 1
    assert docs.status() == [f" M {OWN}"]


def test_a_sibling_outside_git_is_warned_of(sandbox):
    sandbox.folder("docs").write(DOCS)
    assert "are not checked and cannot be undone" in sandbox.repo("bus-x").ok("triage").err


def test_the_docs_are_locked_too(layout, agents):
    here, docs = layout("module")
    with directory_lock(docs.root, twin_dir=docs / ".git", holder="a test"):
        process = here.spawn("triage")
        assert f"waiting for the lock on {docs.root}" in process.stderr.readline()
        assert agents.calls() == []
    assert process.wait() == 0


def test_the_agent_can_join_the_lock_of_the_docs(layout, agents):
    here, docs = layout("module")
    docs.script("render", "true")
    agents.on("*", shell=f"bus-dev -C '{docs.root}' render")
    here.ok("--timeout", "2m", "triage")


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_no_context_is_a_usage_error_before_any_step(repo, agents, flags):
    result = repo.run(*flags, "plan", "triage")
    assert (result.code, agents.calls()) == (2, [])
    assert "hint: run triage from the root of a docs repository" in result.err


def test_an_ambiguous_context_is_a_usage_error(repo, agents):
    repo.add_submodule("docs", {"modules/bus-x.md": "x", "sdd/bus-x.md": "x"})
    result = repo.run("triage")
    assert (result.code, agents.calls()) == (2, [])
    assert "ambiguous" in result.err
    assert "hint: run triage from" in result.err


def test_triage_chains_with_other_steps(layout, agents):
    docs, _ = layout("docs")
    agents.on("triage-docs", write=pages(docs, OWN))
    docs.ok("triage", "stage", "commit")
    assert docs.git("show", "--name-only", "--format=") == OWN
