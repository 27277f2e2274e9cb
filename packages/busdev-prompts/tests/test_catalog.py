import pytest

from busdev_prompts import PromptError, triage_context, uses_reference, variables

TRIAGE = ["DEV_STATUS_PATH", "DOCS_CONTENT_ROOT", "DOCS_MODULES_DIR", "DOCS_REPO_ROOT", "DOCS_SDD_DIR"]


def pages(folder):
    (folder / "modules").mkdir(parents=True)
    (folder / "sdd").mkdir()


def declare_docs(root, text='[submodule "docs"]\n\tpath = docs\n\turl = ../docs\n'):
    (root / ".gitmodules").write_bytes(text.encode())


def test_the_whole_catalog(tmp_path):
    root = tmp_path / "bus-accounts"
    assert variables(root, "bus-accounts", docs_base_url=None) == {
        "AGENTS_FILE_PATH": f"{root}/AGENTS.md",
        "DOCS_BASE_URL": "https://docs.busdk.com",
        "E2E_SCRIPT": "e2e_bus_accounts.sh",
        "E2E_SCRIPT_PATH": "tests/e2e_bus_accounts.sh",
        "E2E_WORKSPACE_DIR": str(root),
        "MAIN_SDD_URL": "https://docs.busdk.com/sdd",
        "MODULE_DOCS_URL": "https://docs.busdk.com/modules/bus-accounts",
        "MODULE_NAME": "bus-accounts",
        "MODULE_SDD_URL": "https://docs.busdk.com/sdd/bus-accounts",
        "MODULE_SUFFIX": "accounts",
        "PLAN_FILE": "PLAN.md",
        "PLAN_FILE_PATH": f"{root}/PLAN.md",
        **dict.fromkeys([*TRIAGE, "DOCS_REPO_SIBLING_PATH"], ""),
    }


@pytest.mark.parametrize("base", ["https://docs.test/v2", "https://docs.test/v2/", " https://docs.test/v2// "])
def test_urls_follow_the_base(tmp_path, base):
    catalog = variables(tmp_path, "m", docs_base_url=base)
    assert [catalog[key] for key in ("DOCS_BASE_URL", "MAIN_SDD_URL", "MODULE_SDD_URL", "MODULE_DOCS_URL")] == [
        f"https://docs.test/v2{path}" for path in ("", "/sdd", "/sdd/m", "/modules/m")
    ]


def test_an_existing_plain_e2e_script_keeps_its_name(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/e2e.sh").touch()
    assert variables(tmp_path, "bus-x", docs_base_url=None)["E2E_SCRIPT_PATH"] == "tests/e2e.sh"


@pytest.mark.parametrize(
    ("name", "base", "expected"),
    [("bus", None, True), ("bus-x", "", True), ("busy", None, False), ("app", "", False), ("app", "http://d", True)],
)
def test_who_has_reference_docs(name, base, expected):
    assert uses_reference(name, base) is expected


@pytest.mark.parametrize(("mode", "folder"), [("docs", "docs"), ("superproject", "."), ("module", "bus-x")])
def test_each_layout_finds_the_same_docs_repository(tmp_path, mode, folder):
    docs, root = tmp_path / "docs", tmp_path / folder
    pages(docs / "docs")
    declare_docs(tmp_path)
    context, catalog = triage_context(root, root.name), variables(root, root.name, docs_base_url=None)
    assert (context.mode, context.docs_root) == (mode, docs)
    assert [catalog[key] for key in TRIAGE] == [
        f"{docs}{path}"
        for path in ("/docs/implementation/development-status.md", "/docs", "/docs/modules", "", "/docs/sdd")
    ]
    assert catalog["DOCS_REPO_SIBLING_PATH"] == (str(docs) if mode == "module" else "")
    assert context.may_change == (
        ":(literal)docs/implementation/development-status.md",
        ":(literal)docs/modules/bus-x.md" if mode == "module" else ":(glob)docs/modules/bus-*.md",
    )


def test_a_sibling_repository_may_keep_its_pages_at_the_top(tmp_path):
    pages(tmp_path / "docs")
    (tmp_path / "docs/.git").mkdir()
    assert triage_context(tmp_path / "bus-x", "bus-x").may_change[1] == ":(literal)modules/bus-x.md"


@pytest.mark.parametrize("text", ['\ufeff[submodule "d"]\r\n\tpath = docs\r\n', '[submodule "d"]\nPath="docs/" # ours'])
def test_gitmodules_as_people_write_it(tmp_path, text):
    pages(tmp_path / "docs/docs")
    declare_docs(tmp_path, text)
    assert triage_context(tmp_path, "top").mode == "superproject"


def test_two_layouts_at_once_are_ambiguous(tmp_path):
    pages(tmp_path / "docs")
    declare_docs(tmp_path)
    with pytest.raises(PromptError, match=r"ambiguous.*a docs repository and a superproject") as caught:
        triage_context(tmp_path, "top")
    assert caught.value.usage
    assert "run triage from" in caught.value.hint
    assert variables(tmp_path, "top", docs_base_url=None)["DOCS_REPO_ROOT"] == ""


def test_only_a_bus_module_uses_the_sibling(tmp_path):
    pages(tmp_path / "docs/docs")
    with pytest.raises(PromptError, match="no docs repository"):
        triage_context(tmp_path / "app", "app")


def test_a_docs_submodule_that_is_not_checked_out(tmp_path):
    declare_docs(tmp_path)
    with pytest.raises(PromptError, match="has no docs/modules") as caught:
        triage_context(tmp_path, "top")
    assert "submodule update" in caught.value.hint
