import json
import re

import pytest

from busdev_prompts import FLOW_PROMPTS, answer_schema, continued_prompt, flow_prompt, handoff, last_part, variables

TASKS = {"$defs": {"Task": {"type": "object"}}, "type": "array", "items": {"$ref": "#/$defs/Task"}}


def material(key):
    return json.dumps(TASKS) if key == "SCHEMA" else ""


@pytest.fixture
def catalog(tmp_path):
    return variables(tmp_path, "app", docs_base_url=None)


def test_decompose_shows_the_schema_of_the_object_that_it_asks_for(catalog):
    shown = json.loads(re.search(r"<quoted>\n(.*)\n</quoted>", flow_prompt("decompose", catalog, material))[1])
    assert (shown["type"], shown["required"], shown["$defs"]) == ("object", ["tasks"], TASKS["$defs"])
    assert shown["properties"]["tasks"]["items"] == TASKS["items"]
    assert shown == answer_schema("decompose", material)


@pytest.mark.parametrize("name", sorted(set(FLOW_PROMPTS) - {"decompose"}))
def test_a_schema_has_the_fields_of_its_prompts_example(catalog, name):
    example = re.search(r"```json\n(.*?)\n```", flow_prompt(name, catalog, material), re.DOTALL)
    schema = answer_schema(name, material)
    assert (schema and set(schema["required"])) == (example and set(json.loads(example[1])))


@pytest.mark.parametrize("name", ["implement", "fix"])
def test_an_agent_is_told_of_a_worktree_only_in_one(catalog, name):
    assert "worktree" in flow_prompt(name, catalog | {"WORKTREE": "yes"}, material)
    assert "worktree" not in flow_prompt(name, catalog, material)


@pytest.mark.parametrize("reason", ["failure", "revision", "answer", "interrupted"])
def test_a_continued_prompt_holds_only_what_is_new(reason):
    prompt = continued_prompt("fix", reason, "Use {{braces}}.")
    assert prompt.startswith("# bus-dev: fix\n") and prompt.endswith("\n\nUse {{braces}}.\n")
    assert len(prompt) < 600 and "someone" not in prompt


def test_a_handoff_names_the_files_and_marks_a_cut():
    assert handoff([]) == ""
    assert "a.py\nb.py" in handoff(["a.py", "b.py"])
    assert "[cut here" in handoff([f"{number}.py" for number in range(9000)])


def test_the_last_part_of_a_text_says_that_it_was_cut():
    assert last_part("abcdef", 6) == "abcdef"
    assert last_part("abcdef", 2) == "[cut here: the first 4 characters are not shown]\nef"
