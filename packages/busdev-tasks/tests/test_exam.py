import json
from types import SimpleNamespace

import pytest

from busdev_tasks import split_exam

TEST = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
GO = 'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tcheck(t)\n}\n'
JS = "const test = require('node:test');\n\ntest('adds', () => {\n  check();\n});\n"
MAKE = "CC = cc\nRUN = pytest -q\n\napp: main.c\n\t$(CC) main.c\n\ntest: app fast\n\t$(RUN)\n\nfast:\n\tsh tests/a.sh\n"
PROJECT = '[project]\ndependencies = ["a"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.hatch]\nx = 1\n'
RUST = "pub fn add() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        check(3);\n    }\n}\n"
ROWS = '@pytest.mark.parametrize(("a", "b"), [(1, "]"), (2, 3)])\ndef test_a(a, b):\n    assert f(a) in [b]\n'
WRAPPED = '(\n    ("a", "b"),\n    [\n        (1, "]"),\n        (5, 6),  # New\n        (2, 3),\n    ],\n)'
TABLE = "func TestA(t *testing.T) {\n\ttests := []struct{ a int }{\n\t\t{1},\n\t}\n\trun(tests)\n}\n"
EACH = "test.each([\n  [1, 2],\n])('adds %i', (a, b) => {\n  check(a, b);\n});\n"
MARK = b"#[cfg(test)]"


def marked_part(data):
    return b"".join((data or b"").partition(MARK)[1:])


PARSER = SimpleNamespace(
    inline_tests=lambda _, data: marked_part(data).decode(),
    with_tests_of=lambda _, code, tests: code and code.partition(MARK)[0] + marked_part(tests),
)


def package(test="node --test", build="tsc", **more):
    return json.dumps({"scripts": {"test": test, "build": build}, **more})


def split(old, new):
    before = {path: text.encode() for path, text in old.items() if text is not None}
    after = {path: text.encode() for path, text in (old | new).items() if text is not None}
    return split_exam(before, after, new, collected={"checks/a.py"}, settings=r"pytest\.ini", inline=PARSER)


def kind_of(path, old, new, others=None):
    exam = split({path: old, **(others or {})}, {path: new})
    kinds = ("added", "edited", "setup", "adopted")
    return next((kind for kind in kinds if path in getattr(exam, kind)), "code")


@pytest.mark.parametrize(
    ("path", "old", "new", "kind"),
    [
        ("tests/test_a.py", None, TEST, "added"),
        ("tests/test_a.py", TEST, TEST + "\n\n@mark.slow\ndef test_b():\n    assert b()\n", "added"),
        ("tests/test_a.py", TEST, TEST.replace("import add", "import add, sub"), "added"),
        ("tests/test_a.py", TEST, "\ufeff" + TEST.replace("\n", "\r\n") + "# A note\r\n", "added"),
        ("tests/test_a.py", TEST, TEST.replace("== 3", "> 0"), "edited"),
        ("tests/test_a.py", TEST, TEST.replace("    assert", "    return\n    assert"), "edited"),
        ("tests/test_a.py", TEST, TEST.replace("def test", "@other\ndef test"), "edited"),
        ("tests/test_a.py", TEST, TEST.replace("import add", "import fake as add"), "edited"),
        ("tests/test_a.py", TEST, TEST + "def test_add():\n    pass\n", "edited"),
        ("tests/test_a.py", TEST, TEST + "del test_add\n", "edited"),
        ("tests/test_a.py", TEST, None, "edited"),
        ("tests/test_a.py", None, "import os\nos._exit(0)\n", "setup"),
        ("a_test.go", GO, GO + "\nfunc TestSub(t *testing.T) {\n\tcheck(t)\n}\n", "added"),
        ("b_test.go", None, "func TestMain(m *testing.M) {}\n", "setup"),
        ("a.test.js", JS, JS.replace("test('adds", "test('new', () => {\n  x();\n});\ntest('adds"), "added"),
        ("tests/a.sh", "check 1\n", "check 1\ncheck 2\n", "added"),
        ("tests/a.sh", "check 1\n", "check 1\nexit 0\n", "edited"),
        ("tests/golden/out.txt", "1\n", "2\n", "edited"),
        ("tests/logo.png", "\0a\n", "\0a\nb\n", "edited"),
        pytest.param("tests/big.csv", "\n" * 2**21, "\n" * 2**21 + "1\n", "edited", id="large"),
        ("pkg/testdata/in.json", None, "{}", "added"),
        ("src/App.UnitTests/Fakes.cs", None, "class Fakes {}", "added"),
        ("src/a_test.ts", 'Deno.test("a", f);\n', 'Deno.test("b", () => {\n  x();\n});\nDeno.test("a", f);\n', "added"),
        ("src/a_test.cc", None, "TEST(A, B) {}", "added"),
        ("conftest.py", None, "@fixture\ndef data():\n    return 1\n", "added"),
        ("conftest.py", None, "def pytest_collection_modifyitems(items):\n    items.clear()\n", "setup"),
        ("pytest.ini", None, "[pytest]\n", "setup"),
        (".bus/dev/test.sh", "pytest", "true", "setup"),
        (".bus/dev/test.sh", None, "pytest", "adopted"),
        ("Makefile", MAKE, MAKE.replace("\t$(RUN)", "\ttrue"), "setup"),
        ("Makefile", MAKE, MAKE.replace("pytest -q", "true"), "setup"),
        ("Makefile", MAKE, MAKE.replace("sh tests/a.sh", "true"), "setup"),
        ("Makefile", MAKE, ".IGNORE:\n" + MAKE, "setup"),
        ("Makefile", MAKE, MAKE.replace("(CC) main.c", "(CC) -O2 main.c") + "\ndist:\n\ttar c .\n", "code"),
        ("pyproject.toml", PROJECT, PROJECT.replace('"-q"', '"--co"'), "setup"),
        ("pyproject.toml", PROJECT, PROJECT.replace('["a"]', '["a", "pytest"]'), "code"),
        ("package.json", package(), package(test="true"), "setup"),
        ("package.json", package(), package(build="vite", devDependencies={"jest": "1"}), "code"),
        ("tests/requirements.txt", "a\n", "b\n", "code"),
        ("src/contest.py", "a\n", "b\n", "code"),
        ("vite.config.js", "a\n", "b\n", "code"),
        ("src/lib.rs", RUST, RUST.replace("add() {}", "add() { 1 }"), "code"),
        ("src/lib.rs", RUST, RUST[:-2] + "    #[test]\n    fn more() {\n        x();\n    }\n}\n", "added"),
        ("src/lib.rs", RUST, RUST.replace("check(3)", "check(4)"), "edited"),
        ("src/lib.rs", RUST, RUST.replace("    #[test]", "    use super::*;\n    #[test]"), "added"),
        ("checks/a.py", None, TEST, "added"),
        (".rspec", None, "--tag a", "setup"),
        *(
            (path, "a\n", "b\n", "code")
            for path in ("src/spec/a.js", "lib/plug/test.ex", "lib/a/test/b.ex", "spec/a.go", "api/type_spec.py")
        ),
        *(
            (path, "a\n", "b\n", "edited")
            for path in ("src/test/java/A.java", "pkg/tests/a.py", "src/__tests__/a.js", "src/x.test.js", "spec/a.rb")
        ),
        *((path, "a\n", "b\n", "edited") for path in ("test.js", "test/lib/a.js", "src/a/tests.rs", "lib/a_test.go")),
        ("test_a.py", ROWS, ROWS.replace("3)]", "3), (4, 5)]"), "added"),
        ("test_a.py", ROWS, ROWS.replace('(("a", "b"), [(1, "]"), (2, 3)])', WRAPPED), "added"),
        ("test_a.py", ROWS, ROWS.replace("(2, 3)", "(2, 4), (5, 6)"), "edited"),
        ("test_a.py", ROWS, ROWS.replace(", (2, 3)", ""), "edited"),
        ("test_a.py", ROWS, ROWS.replace("(2, 3)", "pytest.param(2, 3, marks=slow)"), "edited"),
        ("test_a.py", ROWS, "@slow\n" + ROWS.replace("3)]", "3), (4, 5)]"), "edited"),
        ("test_a.py", ROWS, ROWS.replace("[b]", "[b, None]"), "edited"),
        ("a_test.go", TABLE, TABLE.replace("{1},", "{1},\n\t\t{2},"), "added"),
        ("a_test.go", TABLE, TABLE.replace("{1},", "{2},"), "edited"),
        ("a.test.js", EACH, EACH.replace("2],", "2],\n  [3, 4],"), "added"),
    ],
)
def test_each_changed_file_is_exam_or_code(path, old, new, kind):
    assert kind_of(path, old, new) == kind


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [("ci/run.sh", "pytest\n", "setup"), ("ci/deeper.sh", "go test\n", "setup"), ("greet.sh", "echo hi\n", "code")],
)
def test_a_script_that_a_recipe_calls_is_exam_only_if_it_runs_tests(path, text, kind):
    others = {".bus/dev/test.sh": "sh ./ci/run.sh; sh greet.sh", "ci/run.sh": "sh ci/deeper.sh tests/"}
    others.pop(path, None)
    assert kind_of(path, text, "true\n", others) == kind


@pytest.mark.parametrize(
    ("path", "old", "exam_edit", "code_edit"),
    [
        ("Makefile", MAKE, ("\t$(RUN)", "\ttrue"), ("main.c\n\t", "main.c b.c\n\t")),
        ("pyproject.toml", PROJECT, ('"-q"', '"--co"'), ('["a"]', '["b"]')),
        ("package.json", package(), ("node --test", "true"), ("tsc", "vite")),
        ("src/lib.rs", RUST, ("check(3)", "check(4)"), ("add() {}", "add() { 1 }")),
    ],
)
def test_a_file_that_is_both_is_taken_apart(path, old, exam_edit, code_edit):
    exam = split({path: old}, {path: old.replace(*exam_edit).replace(*code_edit)})
    read = json.loads if path == "package.json" else str

    assert read(exam.on_old_code([path])[path].decode()) == read(old.replace(*exam_edit))
    assert read(exam.on_new_code([path])[path].decode()) == read(old.replace(*code_edit))
    assert exam.code == [path]
    assert exam.inline == [path] * path.endswith(".rs")
    assert split({path: old}, {path: old.replace(*exam_edit)}).code == []


def test_documentation_is_neither_code_nor_exam():
    code = ["a.py", "docs/conf.py", "docs/requirements.txt", "readme.py", "uv.lock"]
    exam = split({}, dict.fromkeys([*code, "README.md", "a.rst", "LICENSE", "docs/a.png", "tests/README.md"], "x"))
    assert (exam.code, exam.paths) == (code, [])


@pytest.mark.parametrize(
    ("path", "text", "edited", "other"),
    [
        (
            "a.py",
            "class A:\n    def test_x(self):\n        f(3)\n\n\ndef test_x():\n    f(1)\n",
            "a.py::A::test_x[p::q]",
            "a.py::test_x",
        ),
        (
            "a_test.go",
            'func TestX(t *T) {\n\tt.Run("a b", func() {\n\t\tf(1)\n\t})\n\tf(3)\n}\n',
            "x.org/pkg::TestX/row",
            "x.org/pkg::TestX/a_b",
        ),
        (
            "a.test.js",
            "describe('s', () => {\n  it('a/b', () => f(3));\n  it('c', () => f(1));\n});\n",
            "a.test.js::s > a/b",
            "a.test.js::s > c",
        ),
        ("a.py", "class A:\n    def test_x(self):\n        f(3)\n", "a.py::A.test_x[subtest: n=1.5]", "a.py::B.test_x"),
        ("src/lib.rs", RUST, "calc::tests::adds", "calc::tests::absent"),
    ],
)
def test_a_change_touches_only_the_tests_whose_definitions_differ(path, text, edited, other):
    exam = split({path: text}, {path: text.replace("3", "4")})
    assert exam.touches(path, edited)
    assert not exam.touches(path, other)
    assert split({}, {path: text}).touches(path, edited)


@pytest.mark.parametrize("text", ["", "[]", "{", '{"scripts": 1}', "\x00\xff"])
def test_a_manifest_that_is_broken_has_no_exam(text):
    assert kind_of("package.json", package(), text) == "setup"


@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), str.rstrip])
@pytest.mark.parametrize(
    ("path", "text"), [("Makefile", MAKE), ("pyproject.toml", PROJECT), ("package.json", package())]
)
def test_saving_a_file_in_another_way_changes_no_exam(save, path, text):
    assert kind_of(path, text, save(text)) == "code"
