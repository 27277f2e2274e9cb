"""Plans, task files and batches as people type them: read as meant, or refused with the line and the cause."""

import pytest

from busdev_tasks import TaskError, check, create_batch, plan_items, prune_checked, require_readable, transition, verify
from busdev_tasks.files.document import Document
from busdev_tasks.plan import PlanItem

OPEN = ["-[ ] x", "[ ] x", "• [ ] x", "-\xa0[ ] x", "- [\xa0] x", "- [  ] x", "– [ ] x", "1.[ ] x", "☐ x", r"- \[ \] x"]
DONE = ["-[x] x", "[X] x", "• [x] x", "- [x ] x", "- [ x] x", "☑ x"]


@pytest.mark.parametrize("line", OPEN)
def test_an_open_item(line):
    text = f"# Plan\n\n- [x] done\n{line}\n"
    assert plan_items(text) == [PlanItem("done", True), PlanItem("x", False)]
    assert prune_checked(text) == f"# Plan\n\n{line}\n"


@pytest.mark.parametrize("line", DONE)
def test_a_checked_item(line):
    assert plan_items(f"{line}\n[ ] y\n") == [PlanItem("x", True), PlanItem("y", False)]


@pytest.mark.parametrize("line", ["[x]: other.md", "[x](other.md)", "[a] A footnote", "[] is returned", "-[link](x)"])
def test_what_only_looks_like_an_item(line):
    assert plan_items(f"{line}\n") == []


@pytest.mark.parametrize(
    "rest", ["## [ ] Parse\n", "| [ ] | Parse |\n", "**[ ] Parse**\n", "TODO [ ] Parse\n", "```\n- [ ] Parse\n"]
)
def test_an_empty_box_outside_a_list_is_refused_by_its_line(rest):
    text = f"- [x] Read\n\n{rest}"
    with pytest.raises(TaskError, match=f"line {len(text.splitlines())} of the plan"):
        require_readable(text)
    with pytest.raises(TaskError, match="empty checkbox"):
        prune_checked(text)


@pytest.mark.parametrize("rest", ["Write `[ ]` first.\n", "```\n- [ ] A sample\n```\n", "<!-- - [ ] Later -->\n"])
def test_a_quoted_box_is_no_work(rest):
    assert prune_checked(f"- [x] Read [ ] too\n\n{rest}").endswith(f"{rest}\nNo open items were found.\n")


def test_pasted_bullets_without_boxes_are_refused():
    with pytest.raises(TaskError, match="no checkboxes"):
        require_readable("• Parse\n• Print\n")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Fix issue #42 now", "Fix issue #42 now"),
        ("#42 is slow", "#42 is slow"),
        ("Café #1 and #2  # was: tea", "Café #1 and #2"),
        ("Fix it # later", "Fix it"),
        ('"Fix it" #later', "Fix it"),
    ],
)
def test_a_hash_in_a_name(typed, name, end):
    document = Document("task", f"---\nname: {typed}\nstatus: todo #soon\n---\n".replace("\n", end), "f")
    assert document.fields == {"name": name, "status": "todo"}
    assert document.with_fields(name="Other").fields == {"name": "Other", "status": "todo"}


@pytest.mark.parametrize("typed", ["#1, #2", "#1 #2", "1, #2", "1, 2 #why"])
def test_a_hash_in_dependencies(store, put, typed):
    put("docs/tasks/0003_c.md", f"---\nname: C\nstatus: todo\ndependencies: {typed}\n---\n")
    assert list(store.project().find("task", "3").dependencies) == ["0001", "0002"]


@pytest.mark.parametrize(
    "criteria",
    [
        "- [ ] A. verify: test -k empty",
        "- [ ] A. verify: `test` and Verify: e2e login",
        "- [ ] A. verify: `test`\n\n`verify: test -k empty`",
        '- [ ] A. verify: "test -k empty"',
    ],
)
def test_a_proof_without_backticks_is_refused_by_its_line(store, put, add_task, criteria):
    put(".bus/dev/e2e.sh", "")
    task = add_task(criteria=criteria)
    lines = store.read(store.project().find("task", task)).text.splitlines()
    cause = f"line {lines.index(criteria.splitlines()[-1]) + 1} is not in backticks"

    for _ in ("read", "cached"):
        assert [finding.code for finding in check(store, "task")[0].findings] == ["bare-proof"]
    with pytest.raises(TaskError, match=cause):
        transition(store, "task", task, "wip")
    verdict = verify(store, task, [], lambda _: (0, ""))
    assert verdict.result == "PARTIAL"
    assert any(cause in reason for reason in verdict.reasons)


@pytest.mark.parametrize(
    "criteria", ["- A. verify: by eye", "Scenario: A\n  # verify: test a", "<!-- verify: test -->\n- A"]
)
def test_prose_and_comments_are_no_bare_proofs(store, add_task, criteria):
    add_task(criteria=criteria)
    assert check(store, "task")[0].findings == ()


@pytest.mark.parametrize(
    "text",
    [
        '```json\n[{"name": "a, ] // b"}]\n```\n',
        'Here it is:\r\n\r\n```\r\n[{"name": "a, ] // b"}]\r\n```\r\nThat is all.',
        '[\n  {"name": "a, ] // b", "tags": ["x",],},  // the only one\n]',
    ],
)
def test_a_batch_as_it_is_pasted(store, text):
    assert [store.project().find("task", task).name for task in create_batch(store, text)] == ["a, ] // b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Tasks:\n\n```json\n[{"name": "a"}\n {"name": "b"}]\n```', "Expecting ',' delimiter: line 5"),
        ('```\n[{"name": "a"}]\n```\n\n```\n[{"name": "b"}]\n```', "2 code fences"),
    ],
)
def test_a_batch_that_is_not_plain_names_the_cause(store, text, cause):
    with pytest.raises(TaskError, match=cause):
        create_batch(store, text)
