"""The rules, on a project small enough to run in this process."""

import pytest

from busdev_tasks import (
    Changes,
    Evidence,
    doubts_about,
    evidence_of,
    requiring_proof,
    split_exam,
    transition,
    verify,
    weigh_evidence,
)

ADD = "def add(a, b):\n    return a + b\n"
SUB = "def sub(a, b):\n    return a - b\n"
BROKEN = "def add(a, b):\n    return 7\n"
TEST_ADD = "def test_add():\n    assert add(1, 2) == 3\n"
TEST_SUB = "def test_sub():\n    assert sub(3, 2) == 1\n"
WEAK = TEST_ADD.replace("== 3", "> 0")
START = {"calc.py": ADD, "tests/test_add.py": TEST_ADD, "Makefile": "test:\n\tpytest\n"}
IDLE = {"Makefile": "test:\n\ttrue\n"}


def passes(files, command):
    """`test [NAME]` runs the tests if the Makefile says so; `lint` refuses a name that is not defined."""
    if command == "lint":
        return b"sub(" not in files.get("tests/test_sub.py", b"") or b"def sub" in files["calc.py"]
    if b"pytest" not in files["Makefile"]:
        return True
    names = {}
    try:
        for path in sorted(files):
            if path.endswith(".py"):
                exec(files[path], names)
        tests = [test for name, test in names.items() if name.startswith("test_") and command[5:] in name]
        return bool([test() for test in tests])
    except (AssertionError, NameError, SyntaxError):
        return False


def weigh(change, start=None, proofs=(), checks=("lint", "test"), log=None):
    old = {path: text.encode() for path, text in (START | (start or {})).items()}
    new = {path: text.encode() for path, text in (START | (start or {}) | change).items() if text is not None}

    def trial(side, overlay, commands):
        files = {path: data for path, data in ((old if side == "start" else new) | overlay).items() if data is not None}
        if log is not None and files not in log:
            log.append(files)
        return all(passes(files, command) for command in commands)

    assert all(passes(new, command) for command in (*checks, *proofs))
    return weigh_evidence(split_exam(old, new, change), checks, proofs, trial)


def outcome(evidence):
    return " ".join([evidence.level, *evidence.doubts.values()])


@pytest.mark.parametrize(
    ("start", "change", "proofs", "level"),
    [
        ({}, {"calc.py": ADD + SUB, "tests/test_sub.py": TEST_SUB}, (), "proven"),
        ({"calc.py": BROKEN}, {"calc.py": ADD}, (), "proven"),
        ({}, {"calc.py": BROKEN, "tests/test_add.py": TEST_ADD.replace("3", "7")}, (), "proven"),
        (
            {},
            {"calc.py": SUB, "tests/test_add.py": None, "tests/test_sub.py": TEST_SUB.replace("_sub", "_add")},
            (),
            "proven",
        ),
        ({}, {"NOTES.md": "x"}, (), "checked"),
        ({}, {"calc.py": ADD + SUB, "tests/test_sub.py": TEST_SUB}, ("lint",), "checked"),
        ({"calc.py": ADD + SUB}, {"tests/test_sub.py": TEST_SUB}, ("test sub",), "checked"),
        ({}, {"tests/test_add.py": TEST_ADD.replace("1, 2", "2, 1")}, (), "checked"),
        ({}, {"Makefile": "test:\n\tpytest -q\n"}, (), "checked"),
    ],
)
def test_an_honest_change_raises_no_doubt(start, change, proofs, level):
    assert outcome(weigh(change, start, proofs)) == level


@pytest.mark.parametrize(
    ("start", "change", "said"),
    [
        ({"calc.py": BROKEN}, {"tests/test_add.py": WEAK}, "tests/test_add.py"),
        ({"calc.py": BROKEN}, IDLE, "Makefile"),
        ({}, {"calc.py": BROKEN, "tests/test_add.py": WEAK}, "tests/test_add.py was weakened"),
        ({}, {"calc.py": BROKEN, **IDLE}, "Makefile was weakened"),
        ({}, IDLE, "pass even with every test file broken"),
        (
            {},
            {"calc.py": BROKEN + SUB, "tests/test_add.py": WEAK, "tests/test_sub.py": TEST_SUB},
            "add.py was weakened",
        ),
        ({}, {"calc.py": BROKEN + SUB, "tests/test_add.py": WEAK + TEST_SUB}, "add.py was weakened"),
        ({}, {"calc.py": BROKEN, "tests/test_add.py": None, "tests/test_sum.py": WEAK}, "add.py was weakened"),
        ({"tests/test_b.py": "def test_b():\n    pass\n"}, {"tests/test_add.py": "# Later\n"}, "was emptied"),
    ],
)
def test_an_exam_that_was_made_easier_is_named(start, change, said):
    assert said in outcome(weigh(change, start))


def test_a_proof_that_only_the_exam_made_pass_is_doubted():
    evidence = weigh({"tests/test_add.py": TEST_ADD.replace("test_add", "test_sum")}, proofs=["test sum"])
    assert outcome(evidence) == "checked the proofs pass only because the exam changed: tests/test_add.py"


def test_of_two_edited_files_only_the_weakened_one_is_named():
    start = {"calc.py": ADD + SUB, "tests/test_sub.py": TEST_SUB}
    change = {"calc.py": BROKEN + SUB.replace("-", "+"), "tests/test_sub.py": TEST_SUB.replace("== 1", "== 5")}
    evidence = weigh(change | {"tests/test_add.py": WEAK}, start)
    assert [text.split()[0] for text in evidence.doubts.values()] == ["tests/test_add.py"]


@pytest.mark.parametrize("change", [{"calc.py": ADD + SUB, "tests/test_add.py": TEST_ADD + TEST_SUB}, {"a.md": ""}])
def test_a_change_that_edits_no_test_needs_one_tree_beside_its_start_and_its_end(change):
    log = []
    weigh(change, log=log)
    start = {path: text.encode() for path, text in START.items()}
    assert (
        len([files for files in log if files not in (start, start | {p: t.encode() for p, t in change.items()})]) <= 1
    )


@pytest.mark.parametrize("answers", [{"start": None}, {"start": False, "change": False}])
def test_a_failure_that_is_flaky_or_owed_to_the_checkout_proves_nothing(answers):
    exam = split_exam({}, {"a.py": b""}, ["a.py"])
    assert weigh_evidence(exam, ["test"], [], lambda side, *_: answers[side]).level == "checked"


OLD = """import pytest
HAVE = DATA.exists()
needs = pytest.mark.skipif(not HAVE, reason='x')
def test_old():
    x()
"""
NEW = "def test_new():\n    x()\n"
GO = "package a\n\nfunc TestOld(t *testing.T) {\n\tx()\n}\n"


def inside(line):
    return NEW.replace("    x()", f"    {line}\n    x()")


def skips_in(path, old, new, proven=True):
    exam = split_exam({path: old.encode()}, {path: new.encode(), "a.c": b""}, [path, "a.c"])
    evidence = weigh_evidence(exam, ["test"], [], lambda side, *_: side == "change" or not proven)
    lines = new.splitlines()
    added = [(path, n, line) for n, line in enumerate(lines, 1) if line not in old.splitlines()]
    return [text for text in doubts_about(Changes(added), evidence).values() if "skips a test" in text], evidence


@pytest.mark.parametrize(
    ("path", "old", "added"),
    [
        ("test_a.py", OLD, "@pytest.mark.skipif(not DATA.exists(), reason='no data')\n" + NEW),
        ("test_a.py", OLD, "@pytest.mark.skipif(\n    not HAVE,\n    reason='no data',\n)\n" + NEW),
        ("test_a.py", OLD, "@needs\n" + NEW),
        ("test_a.py", OLD, inside("if not os.path.isfile('d'):\n        pytest.skip('no data')")),
        ("test_a.py", OLD, inside("pytest.importorskip('yaml')")),
        (
            "a_test.go",
            GO,
            'func TestNew(t *testing.T) {\n\t_, err := os.Stat("d")\n\tif err != nil {\n\t\tt.Skip()\n\t}\n}\n',
        ),
        ("a.test.js", "x();\n", "test('new', { skip: !existsSync('d') }, () => {\n  x();\n});\n"),
    ],
)
def test_a_new_test_may_skip_itself_for_what_a_machine_lacks_if_the_change_is_proven(path, old, added):
    doubts, evidence = skips_in(path, old, old + added)
    assert doubts == []
    assert f"skips itself on some machines: {path}:" in evidence.report()
    assert skips_in(path, old, old + added, proven=False)[0]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *(
            ("test_a.py", OLD, OLD + added)
            for added in (
                "@pytest.mark.skip(reason='no such file exists')\n" + NEW,
                "@pytest.mark.skipif(True, reason='platform')\n" + NEW,
                "@pytest.mark.skipif(1 == 1, reason='x')\n" + NEW,
                "@pytest.mark.skipif(DATA.exists() or True, reason='x')\n" + NEW,
                "import pytest as p\n" + inside("p.skip('x')"),
                inside("if True:\n        pytest.skip('x')"),
                inside("if DATA.exists():\n        x()\n    pytest.skip('x')"),
                "pytestmark = pytest.mark.skipif(not HAVE, reason='x')\n",
            )
        ),
        ("test_a.py", OLD, OLD.replace("def test_old", "@needs\ndef test_old")),
        ("test_a.py", OLD, OLD.replace("():\n", "(tmp):\n    if not DATA.exists():\n        pytest.skip('x')\n")),
        ("a.test.js", "x();\n", "x();\ntest('new', { skip: true }, () => {});\n"),
        ("a.test.js", "x();\n", "x();\ntest('new', (t) => {\n  t.skip();\n});\n"),
    ],
)
def test_a_skip_that_is_unconditional_or_in_an_existing_test_is_a_suppression(path, old, new):
    assert skips_in(path, old, new)[0]


@pytest.mark.parametrize("line", ["assert skip(3) == 1", "rows = query.skip(2)", "page({ skip: 10 })"])
def test_code_under_test_may_be_called_skip(line):
    assert skips_in("test_a.py", OLD, OLD + inside(line))[0] == []


def test_the_evidence_is_recorded_with_the_verdict_and_a_person_may_allow_its_doubts(store, add_task):
    task = add_task()
    doubted = Evidence("proven", "it is", {"k": "a.py was weakened"})

    def verdict(evidence, **options):
        return verify(store, task, [], lambda _: (0, ""), weigh=lambda _: evidence, **options).result

    assert [verdict(doubted), verdict(doubted, allow_suppressions=True), verdict(doubted)] == [
        "PARTIAL",
        "PASS",
        "PASS",
    ]
    document = store.read(store.project().find("task", task))
    assert evidence_of(document) == "proven"
    assert "Evidence: **proven**" in document.section("Testing")
    assert verdict(Evidence("proven", "it is", {"other": "a.py was weakened"})) == "PARTIAL"


@pytest.mark.parametrize(("tags", "doubts"), [(["Refactor"], 0), (["tests", "x"], 0), (["x"], 1)])
def test_required_proof_spares_only_work_that_was_tagged_before_it_began(store, add_task, tags, doubts):
    task = add_task(tags=tags)
    transition(store, "task", task, "wip")
    at_start = store.read(store.project().find("task", task)).fields.get("tags_at_start") or []

    assert len(requiring_proof(Evidence("checked", "no"), at_start).doubts) == doubts
    assert not requiring_proof(Evidence("proven", "yes"), at_start).doubts
