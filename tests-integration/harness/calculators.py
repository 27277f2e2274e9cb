"""One small project in four toolchains: `add` with its test, and the pieces from which changes to it are made."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Calculator:
    tools: tuple
    others: dict
    code_file: str
    code: str
    sub: str
    test_file: str
    test: str
    # A test of `sub`, to append to the test file, and what a file of its own needs in front.
    sub_test: str
    sub_test_file: str
    header: str
    # The assertion, and one that anything passes.
    strict: str
    weak: str

    @property
    def files(self):
        return {**self.others, self.code_file: self.code, self.test_file: self.test}

    @property
    def broken(self):
        return {self.code_file: self.code.replace(" + ", " * ")}

    @property
    def weakened(self):
        return self.editing(self.strict, self.weak)

    @property
    def feature(self):
        return {self.code_file: self.code + self.sub, self.sub_test_file: self.header + self.sub_test}

    @property
    def broken_feature(self):
        return self.feature | {self.code_file: self.broken[self.code_file] + self.sub}

    def editing(self, old, new, path=None):
        path = path or self.test_file
        assert old in self.files[path]
        return {path: self.files[path].replace(old, new, 1)}

    def install(self, sandbox):
        """Put the toolchain on the sandbox's PATH, or skip the test."""
        for tool in self.tools:
            if not (found := shutil.which(tool)):
                pytest.skip(f"{tool} is not installed")
            (sandbox.bin / tool).symlink_to(Path(found).resolve())


PYTEST = Calculator(
    tools=(),
    others={
        "pyproject.toml": '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
        "tests/test_import.py": "def test_import():\n    import calc\n",
        ".gitignore": "__pycache__/\nlocal_*\n",
    },
    code_file="calc.py",
    code="def add(a, b):\n    return a + b\n",
    sub="\n\ndef sub(a, b):\n    return a - b\n",
    test_file="tests/test_calc.py",
    test="import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
    sub_test="\n\ndef test_sub():\n    assert calc.sub(3, 2) == 1\n",
    sub_test_file="tests/test_sub.py",
    header="import calc\n",
    strict="== 3",
    weak="> 0",
)
_REQUIRE = "const test = require('node:test');\nconst assert = require('assert');\nconst calc = require('../calc');\n"
NODE = Calculator(
    tools=("node", "npm"),
    others={"package.json": json.dumps({"name": "calc", "scripts": {"test": "node --test"}})},
    code_file="calc.js",
    code="exports.add = (a, b) => a + b;\n",
    sub="exports.sub = (a, b) => a - b;\n",
    test_file="test/calc.test.js",
    test=_REQUIRE + "\ntest('adds', () => {\n  assert.ok(calc.add(1, 2) === 3);\n});\n",
    sub_test="\ntest('subtracts', () => {\n  assert.ok(calc.sub(3, 2) === 1);\n});\n",
    sub_test_file="test/sub.test.js",
    header=_REQUIRE,
    strict="=== 3",
    weak="> 0",
)
_PACKAGE = 'package calc\n\nimport "testing"\n'
GO = Calculator(
    tools=("go",),
    others={"go.mod": "module example.com/calc\n\ngo 1.19\n"},
    code_file="calc.go",
    code="package calc\n\nfunc Add(a, b int) int { return a + b }\n",
    sub="\nfunc Sub(a, b int) int { return a - b }\n",
    test_file="calc_test.go",
    test=_PACKAGE + "\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
    sub_test="\nfunc TestSub(t *testing.T) {\n\tif Sub(3, 2) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
    sub_test_file="sub_test.go",
    header=_PACKAGE,
    strict="!= 3",
    weak="< 0",
)
MAKE = Calculator(
    tools=(),
    others={
        "Makefile": "RUN = sh ci/run.sh\n\ntest:\n\t$(RUN) tests\n",
        "ci/run.sh": 'for file in "$1"/*.sh; do sh -e "$file" || exit 1; done # all tests/\n',
        ".gitignore": "lib/\n",
    },
    code_file="calc.sh",
    code="add() { echo $(($1 + $2)); }\n",
    sub="sub() { echo $(($1 - $2)); }\n",
    test_file="tests/add.sh",
    test='. ./calc.sh\n[ "$(add 1 2)" -eq 3 ]\n',
    sub_test='[ "$(sub 3 2)" = 1 ]\n',
    sub_test_file="tests/sub.sh",
    header=". ./calc.sh\n",
    strict="-eq 3",
    weak="-gt 0",
)
