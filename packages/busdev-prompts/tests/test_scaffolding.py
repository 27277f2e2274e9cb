import pytest

from busdev_prompts import LANGUAGES, PromptError, scaffold

# For each language: the tool that it needs, and a module whose one test passes if ANSWER is 2.
MODULES = {
    "go": (
        "go",
        {
            "cmd/app/main.go": "package main\n\nfunc two() int { return ANSWER }\n\nfunc main() {}\n",
            "cmd/app/main_test.go": 'package main\n\nimport "testing"\n\n'
            "func TestTwo(t *testing.T) {\n\tif two() != 2 {\n\t\tt.Fail()\n\t}\n}\n",
            "tests/e2e.sh": "bin/app\n",
        },
    ),
    "python": (
        "python3",
        {
            "src/app.py": "TWO = ANSWER\n",
            "tests/test_app.py": "import app\n\n\ndef test_two():\n    assert app.TWO == 2\n",
        },
    ),
    "rust": (
        "cargo-clippy",
        {
            "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub fn two() -> u8 {\n    ANSWER\n}\n\n"
            "#[test]\nfn is_two() {\n    assert_eq!(two(), 2);\n}\n",
        },
    ),
    "node": ("node", {"app.test.js": 'require("node:assert").equal(ANSWER, 2);\n'}),
    "generic": ("bash", {"tests/test_two.sh": "test ANSWER = 2\n"}),
}


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_makefile_works_in_an_empty_module(project, lang):
    project.needs("make", *(["node"] if lang == "node" else []))
    project.write(scaffold(lang, "my app; $(touch x)"))
    result = project.run("make")
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in project.root.iterdir()) == ["AGENTS.md", "Makefile"]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_makefile_passes_good_code_and_fails_bad(project, lang):
    tool, files = MODULES[lang]
    project.needs("make", tool)
    project.write(scaffold(lang, "my app"))
    project.write({name: text.replace("ANSWER", "2") for name, text in files.items()})
    result = project.run("make", "check")
    assert result.returncode == 0, result.stdout + result.stderr
    project.write({name: text.replace("ANSWER", "33") for name, text in files.items()})
    assert project.run("make", "test").returncode != 0
    project.write({name: text.replace("ANSWER", "(") for name, text in files.items()})
    assert project.run("make", "lint").returncode != 0


def test_a_failing_e2e_script_fails_the_check(project):
    project.needs("make")
    project.write({**scaffold("generic", "app"), "tests/e2e_a.sh": "exit 1\n", "tests/e2e_b.sh": "true\n"})
    assert project.run("make", "check").returncode != 0


def test_python_tests_run_without_pytest_only_if_they_can(project):
    project.needs("make")
    failing = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.fail('ran')\n"
    project.write({**scaffold("python", "app"), "tests/test_a.py": failing})
    assert "AssertionError: ran" in project.run("make", "test", "PYTHON=python3 -S").stderr
    project.write({"tests/test_a.py": "import unittest.mock\ndef test_it(): assert False\n"})
    assert "No module named pytest" in project.run("make", "test", "PYTHON=python3 -S").stderr


def test_agents_md_follows_the_language_and_the_name():
    assert len({scaffold(lang, "app")["AGENTS.md"] for lang in LANGUAGES}) == len(LANGUAGES)
    assert "BusDK" not in scaffold("go", "app")["AGENTS.md"]
    assert "BusDK" in scaffold("go", "bus-app")["AGENTS.md"]


def test_an_unknown_language():
    with pytest.raises(PromptError, match='"cobol"') as caught:
        scaffold("cobol", "app")
    assert "go, python" in caught.value.hint


def test_a_go_build_leaves_its_one_program_in_bin_only(project):
    project.needs("make", "go")
    project.write({**scaffold("go", "app"), "main.go": "package main\n\nfunc main() {}\n"})
    assert project.run("make", "build").returncode == 0
    assert (project.root / "bin/app").is_file()
    assert not (project.root / "app").exists()
