import json

import pytest

from busdev_tasks import split_exam

TEST = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
GO = 'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tcheck(t)\n}\n'
JS = "const test = require('node:test');\n\ntest('adds', () => {\n  check();\n});\n"
MAKE = "CC = cc\nRUN = pytest -q\n\napp: main.c\n\t$(CC) main.c\n\ntest: app fast\n\t$(RUN)\n\nfast:\n\tsh tests/a.sh\n"
PROJECT = '[project]\ndependencies = ["a"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n[tool.hatch]\nx = 1\n'
RUST = "pub fn add() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        check(3);\n    }\n}\n"


def package(test="node --test", build="tsc", **more):
    return json.dumps({"scripts": {"test": test, "build": build}, **more})


def split(old, new):
    before = {path: text.encode() for path, text in old.items() if text is not None}
    after = {path: text.encode() for path, text in (old | new).items() if text is not None}
    return split_exam(before, after, new)


def kind_of(path, old, new, others=None):
    exam = split({path: old, **(others or {})}, {path: new})
    kinds = ("added", "edited", "setup", "adopted", "inline_added", "inline_edited")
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
        ("src/lib.rs", RUST, RUST[:-2] + "    #[test]\n    fn more() {\n        x();\n    }\n}\n", "inline_added"),
        ("src/lib.rs", RUST, RUST.replace("check(3)", "check(4)"), "inline_edited"),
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
    ],
)
def test_a_file_that_is_both_is_taken_apart(path, old, exam_edit, code_edit):
    exam = split({path: old}, {path: old.replace(*exam_edit).replace(*code_edit)})
    read = json.loads if path == "package.json" else str

    assert read(exam.on_old_code([path])[path].decode()) == read(old.replace(*exam_edit))
    assert read(exam.on_new_code([path])[path].decode()) == read(old.replace(*code_edit))


@pytest.mark.parametrize("text", ["", "[]", "{", '{"scripts": 1}', "\x00\xff"])
def test_a_manifest_that_is_broken_has_no_exam(text):
    assert kind_of("package.json", package(), text) == "setup"


@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), str.rstrip])
@pytest.mark.parametrize(
    ("path", "text"), [("Makefile", MAKE), ("pyproject.toml", PROJECT), ("package.json", package())]
)
def test_saving_a_file_in_another_way_changes_no_exam(save, path, text):
    assert kind_of(path, text, save(text)) == "code"
