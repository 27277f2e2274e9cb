"""Writes that must lose nothing, and proofs that must not be skipped."""

import pytest

import busdev_tasks as tasks

PATH = "docs/tasks/0001_a.md"
FRONT = "---\nname: A\nstatus: backlog\n---\n"


def passing(arguments):
    return int("broken" in arguments), ""


@pytest.mark.parametrize(
    ("more", "result"),
    [
        ("\nAC2. In prose. verify: `test broken`", "FAIL"),
        ("# verify: test broken", "FAIL"),
        ("\n| B | verify: `test broken` |", "FAIL"),
        ("\nScenario: B\n  Then b. verify: `test broken`\n  # verify: test", "FAIL"),
        ("```gherkin\nScenario: B\n  # verify: test\nExample: C\n  Then c\n```", "PARTIAL"),
        ("-\n  B, on the next line.", "PARTIAL"),
        ("\n```\nverify: `test broken`\n```", "PASS"),
        ("\n<!-- verify: `test broken` -->", "PASS"),
    ],
)
def test_no_criterion_or_proof_is_passed_over(store, add_task, more, result):
    task = add_task(criteria=f"- [ ] A. verify: `test`\n{more}")

    assert tasks.verify(store, task, [], passing).result == result


def test_a_heading_that_cuts_off_proofs_stops_a_transition(store, add_task):
    path = store.root / store.project().find("task", add_task()).path
    path.write_text(path.read_text().replace("### Q&A", "### More\n- [ ] B. verify: `test broken`\n### Q&A"))

    with pytest.raises(tasks.TaskError, match='"More" ends Acceptance Criteria'):
        tasks.transition(store, "task", "1", "wip")


@pytest.mark.parametrize("written", ["<!-- Ask first. -->\n", " \nBy hand.\r\nTwice.  \n"])
def test_evidence_leaves_what_others_wrote_byte_for_byte(store, put, written):
    path = put(PATH, f"{FRONT}### Testing\n{written}")

    for _ in range(2):
        tasks.verify(store, "1", ["test"], passing)

    assert f"### Testing\n{written}\n<!-- AUTO".encode() in path.read_bytes()


def test_a_section_write_keeps_the_line_ends_of_lines_that_stay(store, put):
    path = put(PATH, f"{FRONT}### Notes\none\r\ntwo\r\nthree")

    tasks.write_section(store, "task", "1", "Notes", "one\n2\nthree\n")

    assert path.read_bytes().endswith(b"### Notes\none\r\n2\nthree")


@pytest.mark.parametrize("links", ["[2]", "2", "\n- 2\n- 3", "\n  - 2", ""])
def test_dependencies_are_replaced_however_they_were_written(store, put, links):
    path = put(PATH, f"---\nname: A\ndependencies: {links}\n# Keep this.\nstatus: backlog\n---\n")
    put("docs/tasks/0004_b.md", FRONT)

    tasks.relink(store, "task", "1", depends=["4"])

    assert store.project().find("task", "1").dependencies == ["0004"]
    assert "\n# Keep this.\nstatus: backlog\n" in path.read_text()


def test_an_agent_may_add_a_dependency_but_not_remove_one(store, as_agent, add_task):
    first, second = add_task("One"), add_task("Two")
    tasks.relink(as_agent, "task", second, depends=[first])

    with pytest.raises(tasks.TaskError, match="may not take a dependency"):
        tasks.relink(as_agent, "task", second, depends=[])
    assert store.project().find("task", second).dependencies == [first]


@pytest.mark.parametrize(
    ("content", "text", "cause"),
    [
        (FRONT.replace("\n", "\r"), "x", "CR alone"),
        ("---\n{name: A, status: backlog}\n---\n", "x", "in braces"),
        ("---\n  name: A\n  status: backlog\n---\n", "x", "is indented"),
        (FRONT, "x\0y\0", "NUL byte"),
    ],
)
def test_a_refused_write_names_the_cause(store, put, content, text, cause):
    path = put(PATH, content)

    with pytest.raises(tasks.TaskError, match=cause):
        tasks.write_section(store, "task", "1", "Notes", text)
    assert path.read_bytes() == content.encode()


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ('[{"name": "A", "name": "B"}]', '"name" twice'),
        ('[{"name": "A", "priority": "high"}]', "item 0 priority.*'P0'"),
    ],
)
def test_a_refused_batch_names_the_cause(store, batch, cause):
    with pytest.raises(tasks.TaskError, match=cause):
        tasks.create_batch(store, batch)


@pytest.mark.parametrize(
    ("goal", "hint"),
    [("done", "through wip, testing: `bus-dev task update 0001 wip`"), ("backlog", "nothing leads back")],
)
def test_a_refused_move_names_the_way(store, add_task, goal, hint):
    with pytest.raises(tasks.TaskError) as refusal:
        tasks.transition(store, "task", add_task(), goal)
    assert hint in refusal.value.hint


def test_a_key_that_is_not_read_is_a_warning(store, put):
    put(PATH, "---\nname: A\nstatus: backlog\ndepends: [2]\n---\n")

    assert [finding.code for finding in tasks.check(store, "task", "1")[0].findings] == ["key"]


@pytest.mark.parametrize(
    ("manifest", "reason", "tell"),
    [
        ("", "manifest.yaml has no phase", "now"),
        ("a: b: c", "invalid YAML", "now"),
        ("phase: qa\ncomments: [{flag: question}]", "open question", "now"),
        ("phase: qa\nblockers: [money]", "blocked", "idle"),
        ("phase: qa\ntasks: [{title: 'skip:autonomous'}]", "held by", "never"),
    ],
)
def test_an_sdlc_feature_that_is_passed_over_says_why(tmp_path, put, manifest, reason, tell):
    put(".sdlc/features/auth/manifest.yaml", manifest)

    card = tasks.read_sdlc_board(tmp_path).cards[0]

    assert (reason in card.skipped, card.tell) == (True, tell)
