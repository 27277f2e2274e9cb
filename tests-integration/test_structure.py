"""The lint on the source's shape can fail, and every folder's interface loads."""

import ast
import importlib
import types
from pathlib import Path

import pytest

from support.structure import problems

ROOT = Path(__file__).parents[1]
LOW = "packages/busdev-low/src/busdev_low"
HIGH = "packages/busdev-high/src/busdev_high"
TREE = {
    f"{LOW}/__init__.py": "",
    f"{LOW}/part/__init__.py": "",
    f"{LOW}/part/__init__.pyi": "from .inner import name as name\nfrom . import shown as shown\n",
    f"{LOW}/part/inner.py": "name = 1\n",
    f"{LOW}/part/shown.py": "from busdev_low.part.inner import name\n",
    f"{HIGH}/__init__.py": "from busdev_low.part import name, shown\n",
    f"{HIGH}/changes/reconcile.py": "gitops.add_worktree()\n",
}


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({}, None),
        ({f"{HIGH}/a.py": "from busdev_low.part.inner import name\n"}, "imports busdev_low.part.inner"),
        ({f"{HIGH}/a.py": "def f():\n    from busdev_low.part import inner\n"}, "imports busdev_low.part.inner"),
        ({f"{HIGH}/a.py": "import busdev_low.part.inner\n"}, "imports busdev_low.part.inner"),
        ({f"{HIGH}/a{number}.py": "" for number in range(19)}, None),
        ({f"{HIGH}/a{number}.py": "" for number in range(20)}, "has 21 files"),
        ({f"{HIGH}/a.py": "gitops.add_worktree()\n"}, "uses add_worktree"),
        ({f"{HIGH}/a.py": "from busdev_gitops import move_branch\n"}, "uses move_branch"),
    ],
)
def test_the_lint_names_what_breaks_a_rule(tmp_path, files, complaint):
    for name, text in (TREE | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [complaint in problem for problem in problems(tmp_path)] == ([True] if complaint else [])


@pytest.mark.parametrize("stub", sorted(ROOT.glob("packages/*/src/**/__init__.pyi")), ids=lambda stub: stub.parent.name)
def test_no_module_hides_an_export_of_its_name(stub):
    name = stub.parent.as_posix().rpartition("/src/")[2].replace("/", ".")
    for file in stub.parent.glob("[a-z]*.py"):
        importlib.import_module(f"{name}.{file.stem}")
    package = importlib.import_module(name)
    modules = {export for export in package.__all__ if isinstance(getattr(package, export), types.ModuleType)}
    imports = [node for node in ast.parse(stub.read_text()).body if node.module is None]
    assert modules == {alias.name for node in imports for alias in node.names}
