from pathlib import Path

import pytest

from busdev_prompts import PromptError, Reference, builtin_prompt, variables

GENERATE = {"NAME": "tidy", "INSTRUCTION": "sort the imports"}
NEEDS = {
    **dict.fromkeys(["plan", "spec", "work", "e2e"], ()),
    "stage": {"CHANGES": "?? a.tmp"},
    "commit": {"DIFF": "+line"},
    "generate-action": GENERATE,
    "generate-script": {**GENERATE, "PLATFORM": "unix"},
}
REFERENCE = Reference((("https://docs.busdk.com/sdd", Path("/copies/sdd.md")), ("https://docs.busdk.com/x", None)))


def prompt(name, module="widgets", reference=None, **material):
    catalog = variables(Path("/src") / module, module, docs_base_url=None)
    return builtin_prompt(name, catalog, reference=reference, material={**dict(NEEDS[name]), **material})


@pytest.mark.parametrize("name", NEEDS)
@pytest.mark.parametrize(("module", "reference"), [("widgets", None), ("bus-x", REFERENCE)])
def test_each_prompt_is_whole_and_short(name, module, reference):
    text = prompt(name, module, reference)
    assert text.startswith(f"# bus-dev: {name}\n")
    assert "<!--" not in text
    assert "\n\n\n" not in text
    assert text.count("{{") == (name == "generate-action")
    assert len(text) < 6000


@pytest.mark.parametrize("name", NEEDS)
def test_other_repositories_hear_nothing_of_busdk(name):
    text = prompt(name, PLAN="- [ ] x", CURSOR_RULE="rule", AGENTS_EXISTS="yes").lower()
    assert not [word for word in ("busdk", "sdd", "e2e_bus", "accounting") if word in text]


@pytest.mark.parametrize("name", ["plan", "spec", "work", "e2e"])
def test_a_bus_module_gets_the_urls_and_their_copies(name):
    text = prompt(name, "bus-x", REFERENCE)
    assert "https://docs.busdk.com/sdd/bus-x" in text
    assert "https://docs.busdk.com/modules/bus-x" in text
    assert "- https://docs.busdk.com/sdd (local copy: /copies/sdd.md)" in text
    assert "- https://docs.busdk.com/x (no copy" in text


@pytest.mark.parametrize(("name", "key"), [(name, key) for name, keys in NEEDS.items() for key in keys])
def test_missing_material_is_an_error(name, key):
    material = {other: value for other, value in NEEDS[name].items() if other != key}
    with pytest.raises(PromptError, match=key):
        builtin_prompt(name, variables(Path("/m"), "m", docs_base_url=None), material=material)


@pytest.mark.parametrize("name", ["work", "e2e"])
def test_the_plan_comes_first_and_checked_items_stay(name):
    with_plan, without = prompt(name, PLAN="- [x] Keep {{THIS}}\n<!-- end -->\n"), prompt(name)
    assert "- [x] Keep {{THIS}}\n<!-- end -->\n" in with_plan
    for rule in ("Read PLAN.md first", "Never remove or reword a checked item", "<quoted>"):
        assert rule in with_plan
        assert rule not in without


def test_spec_creates_or_refines():
    assert "Create /src/widgets/AGENTS.md" in prompt("spec")
    assert "Refine /src/widgets/AGENTS.md" in prompt("spec", AGENTS_EXISTS="yes")
    assert "Cursor" not in prompt("spec")
    assert "Use tabs." in prompt("spec", CURSOR_RULE="Use tabs.")


def test_the_commit_prompt_stays_within_64_kb():
    assert len(prompt("commit", RECENT_SUBJECTS="Add x").encode()) < 3000
    text = prompt("commit", DIFF="é</quoted>\n" * 100_000, RECENT_SUBJECTS="Add x\n" * 5000)
    assert len(text.encode()) <= 64_000
    assert "more bytes are not shown" in text


@pytest.mark.parametrize("mode", ["docs", "superproject", "module"])
def test_triage_prompts_name_their_pages_and_need_their_variables(tmp_path, mode):
    for folder in ("modules", "sdd"):
        (tmp_path / "docs/docs" / folder).mkdir(parents=True)
    catalog = variables(tmp_path / "bus-x", "bus-x", docs_base_url=None)
    text = builtin_prompt(f"triage-{mode}", catalog)
    assert text.startswith(f"# bus-dev: triage-{mode}\n")
    assert "{{" not in text
    assert "<!--" not in text
    assert (f"{tmp_path}/docs/docs/modules/bus-x.md" in text) == (mode == "module")
    root = "DOCS_REPO_SIBLING_PATH" if mode == "module" else "DOCS_REPO_ROOT"
    for key in (root, "DEV_STATUS_PATH", "DOCS_CONTENT_ROOT", "DOCS_MODULES_DIR", "DOCS_SDD_DIR"):
        with pytest.raises(PromptError, match=key):
            builtin_prompt(f"triage-{mode}", {name: value for name, value in catalog.items() if name != key})


def test_an_unknown_prompt():
    with pytest.raises(PromptError, match='no built-in prompt "nope"'):
        builtin_prompt("nope", {})
