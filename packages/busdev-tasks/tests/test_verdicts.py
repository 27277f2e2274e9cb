import pytest

from busdev_tasks import (
    Changes,
    Document,
    criteria_of,
    record_solution,
    transition,
    verdict_problem,
    verify,
    write_section,
)


def passing(arguments):
    return 0, "ok"


def read(store, task):
    return store.read(store.project().find("task", task))


@pytest.mark.parametrize(
    ("body", "proofs"),
    [
        ("- [ ] A. verify: `t a`\n- [x] B,\n  **Verify:** ``t `b` ``", [("t a",), ("t `b`",)]),
        ("- [ ] A. verify: `t 'a  b'` verify: `u`", [("t 'a  b'", "u")]),
        ("- [ ] A. verify: `t`\n- A plain bullet\n  - with detail\n1. Numbered", [("t",), (), ()]),
        ("- [ ] A. verify: by eye", [()]),
        ("<!-- - [ ] A. verify: `t` -->\n```\n- [ ] B\n```", []),
        ("```gherkin\nScenario: A\n  Given x\n  # verify: t a\n\nScenario Outline: B\n  Given y\n```", [("t a",), ()]),
        ("```\n# verify: t a\n@tag\nScenario: A\n  Given x\n\n# verify: `t b`\nScenario: B\n```", [("t a",), ("t b",)]),
        ("Scenario: A\n  Given x\n\n# verify: t a\n\nScenario: B\n# verify: t b", [("t a",), ("t b",)]),
    ],
)
def test_each_criterion_has_its_own_proofs(body, proofs):
    document = Document("task", f"---\n---\n### Acceptance Criteria\n{body}\n### Plan\n- [ ] Other\n", "f")

    assert [criterion.proofs for criterion in criteria_of(document)] == proofs


@pytest.mark.parametrize(
    ("criteria", "result", "reason"),
    [
        ("It should be good.", "PARTIAL", "no acceptance criteria"),
        ("- [x] Trust me.", "PARTIAL", "has no proof"),
        ("- [ ] A. verify: `test 'open`\n- [ ] B.", "FAIL", "did not run"),
    ],
)
def test_an_exam_with_a_gap_does_not_pass(store, add_task, criteria, result, reason):
    verdict = verify(store, add_task(criteria=criteria), [], passing)

    assert verdict.result == result
    assert reason in verdict.reasons[0]


def test_a_command_that_is_both_check_and_proof_runs_once(store, add_task):
    verdict = verify(store, add_task(), ["lint", "test"], passing)

    assert (verdict.result, [outcome.command for outcome in verdict.outcomes]) == ("PASS", ["lint", "test"])


@pytest.mark.parametrize(("trees", "result"), [(["t2", "t2"], "PASS"), (["t2", "t3"], "PARTIAL")])
def test_a_pass_is_about_a_tree_that_held_still(store, add_task, trees, result):
    remaining = iter(trees)

    def changing(arguments):
        store.repository.tree = next(remaining)
        return 0, ""

    task = add_task()

    assert verify(store, task, [], changing).result == result
    assert (verdict_problem(store, read(store, task)) is None) == (result == "PASS")


def test_criteria_changed_while_the_proofs_run_leave_the_verdict_stale(store, add_task):
    task = add_task()

    def meanwhile(arguments):
        write_section(store, "task", task, "Acceptance Criteria", "- [ ] Harder. verify: `test all`")
        return 0, ""

    verify(store, task, [], meanwhile)

    assert "criteria changed" in verdict_problem(store, read(store, task))
    assert "Harder" in read(store, task).text


def test_output_stays_inside_the_evidence_which_a_section_write_keeps(store, add_task):
    task = add_task()
    output = "x\n" * 99 + "```\n### Review\n<!-- END AUTO-GENERATED -->\n\x1b[31mred\x00" + "y" * 999

    verify(store, task, [], lambda arguments: (1, output))
    evidence = read(store, task).section("Testing")
    write_section(store, "task", task, "Testing", "All tests pass.")

    assert read(store, task).section("Testing") == f"All tests pass.\n\n{evidence}"
    assert read(store, task).content("Review") == ""
    assert len(evidence) < 600
    assert "\n  red y" in evidence


SILENCING = [
    "import os  # NOQA",
    "x = f()  # type: ignore[misc]",
    "// eslint-disable-next-line",
    "/* biome-ignore lint: x */",
    "f() //nolint:errcheck",
    "it.skip('x', () => {})",
    "describe.only('x')",
    "@pytest.mark.skipif(True)",
    't.Skip("later")',
    "#[ignore]",
    "#[allow(dead_code)]",
    "// @ts-ignore",
    "@Disabled",
]
HARMLESS = ["items.iter().skip(1)", "query.skip(offset)", "skip = True", "exit('no')", "inequality = noqa_count"]


@pytest.mark.parametrize("line", SILENCING + HARMLESS)
def test_a_line_that_silences_a_check_is_named(store, add_task, line):
    store.repository.diff = Changes(added=[("src/a.x", 7, line), ("README.md", 1, line)])

    reasons = verify(store, add_task(), [], passing).reasons

    assert [reason.split()[0] for reason in reasons] == (["src/a.x:7"] if line in SILENCING else [])


@pytest.mark.parametrize(
    ("changes", "result"),
    [
        (Changes(deleted=["pkg/a_test.go"]), "PARTIAL"),
        (Changes(deleted=["web/a.spec.ts"]), "PARTIAL"),
        (Changes(deleted=["tests/e2e.sh"]), "PARTIAL"),
        (Changes(deleted=["src/contest.py", "src/latest.py", "tests/README.md"]), "PASS"),
        (Changes(renamed={"tests/test_a.py": "tests/unit/test_b.py"}), "PASS"),
        (Changes(renamed={"tests/test_a.py": "tests/test_a.py.off"}), "PARTIAL"),
        (Changes(renamed={"tests/test_a.py": "tests/old_a.py"}), "PARTIAL"),
        (None, "PARTIAL"),
    ],
)
def test_a_lost_test_file_or_base_commit_is_partial(store, add_task, changes, result):
    store.repository.diff = changes

    assert verify(store, add_task(), [], passing).result == result


def test_an_allowed_suppression_may_move_but_not_multiply(store, add_task):
    task = add_task()
    store.repository.diff = Changes(added=[("a.py", 1, "x  # noqa")])
    verify(store, task, [], passing, allow_suppressions=True)

    store.repository.diff = Changes(added=[("a.py", 5, "  x  # noqa")])
    assert verify(store, task, [], passing).result == "PASS"
    store.repository.diff = Changes(added=[("a.py", 5, "x  # noqa"), ("a.py", 9, "x  # noqa")])
    assert verify(store, task, [], passing).result == "PARTIAL"


def test_the_solution_lists_changed_lines_beside_what_was_written(store, add_task):
    task = add_task()
    transition(store, "task", task, "wip")
    write_section(store, "task", task, "Solution", "The reason.")
    added = [("a.py", number, "x") for number in (1, 2, 3, 9)]
    store.repository.diff = Changes(added, {"a.py": 1, "logo.png": 1}, ["b.py"])

    record_solution(store, task)
    record_solution(store, task)

    expected = "The reason.\n\n\n- `a.py:1-3,9`\n- `b.py:1` (deleted)\n- `logo.png:1`"
    assert read(store, task).content("Solution") == expected
