import re

import pytest
from hypothesis import given, settings, strategies as st

from busdev_prompts import PromptError, placeholders, quoted, render

seeded = settings(derandomize=True, database=None, max_examples=150, deadline=None)
names = st.sampled_from(["A", "MODULE_NAME", "goal"])
prose = st.text(st.characters(exclude_characters="{}"), max_size=20)
awkward = st.lists(st.sampled_from(["{{A}}", "{{", "}}", "\\1", "\n", "```", "</quoted>", "é", "x"])).map("".join)
values = st.fixed_dictionaries({"A": awkward, "MODULE_NAME": awkward, "goal": awkward})


@seeded
@given(st.lists(st.tuples(prose, names)), prose, values)
def test_each_placeholder_gets_its_value_and_values_stay_text(parts, tail, values):
    template = "".join(f"{text}{{{{{name}}}}}" for text, name in parts) + tail
    assert render(template, values, source="t") == "".join(text + values[name] for text, name in parts) + tail
    assert placeholders(template) == {name for _, name in parts}


@seeded
@given(prose, prose)
def test_an_unknown_placeholder_is_reported_with_its_line(before, after):
    with pytest.raises(PromptError) as caught:
        render(before + "{{NOPE}}" + after, {"A": "1"}, source="x.txt")
    assert str(caught.value) == f"x.txt:{before.count(chr(10)) + 1}: unknown placeholder {{{{NOPE}}}}"
    assert caught.value.usage


@pytest.mark.parametrize("text", ["", "no braces", '{"a": {"b": 1}}', "${HOME}", "open {{ only", "{{1,2},{3,4}}"])
def test_text_without_placeholders_passes_through(text):
    assert render(text, {"A": "1"}, source="t") == text


@pytest.mark.parametrize("token", ["{{}}", "{{.Name}}", "${{ github.ref }}", "{{a}}", "{{A|upper}}"])
def test_nothing_in_double_braces_survives(token):
    with pytest.raises(PromptError, match="unknown placeholder"):
        render(token, {"A": "1"}, source="t")


def test_spaces_inside_the_braces_are_allowed():
    assert render("{{ A }}", {"A": "1"}, source="t") == "1"


def test_a_placeholder_that_lacks_a_brace_is_refused():
    with pytest.raises(PromptError, match=r"t:1: placeholder \{\{A\} is not closed"):
        render("{{A} and so on", {"A": "1"}, source="t")


def test_the_hint_names_a_near_miss():
    with pytest.raises(PromptError) as caught:
        render("{{module_name}}", {"MODULE_NAME": "m", "PLAN_FILE": "p"}, source="t")
    assert caught.value.hint == "did you mean {{MODULE_NAME}}?"


@seeded
@given(awkward)
def test_quoted_text_cannot_close_its_block(text):
    block = quoted("Log", text)
    tag = re.search(r"^<(quoted[\w-]*)>$", block, re.MULTILINE)[1]
    assert block.count(f"</{tag}>") == 1
    assert block.endswith(f"<{tag}>\n{text.removesuffix(chr(10))}\n</{tag}>\n")
