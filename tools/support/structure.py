"""The rules on the source's shape that neither ruff nor import-linter holds."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

MOST_FILES = 20
# Each of these functions of busdev-gitops has one caller in the other packages.
ONE_CALLER = {
    "add_worktree": "changes/reconcile.py",
    "remove_worktree": "changes/reconcile.py",
    "discard_worktree": "changes/reconcile.py",
    "move_branch": "changes/moving.py",
    "apply_commits": None,
}


def problems(root: Path) -> Iterator[str]:
    packages = {folder.name: folder for folder in root.glob("packages/*/src/busdev_*")}
    for name, folder in sorted(packages.items()):
        yield from _full_folders(folder)
        for file in sorted(folder.rglob("*.py")):
            tree = ast.parse(file.read_bytes())
            yield from (f"{file}: {text}" for text in _past_interfaces(tree, name, packages))
            if name != "busdev_gitops":
                yield from (f"{file}: {text}" for text in _other_callers(tree, file))


def _full_folders(package: Path) -> Iterator[str]:
    """Folders of data, such as the prompts, may hold more."""
    files = defaultdict(list)
    for path in package.rglob("*"):
        if path.is_file():
            files[path.parent].append(path.name)
    for folder, names in sorted(files.items()):
        if "__init__.py" in names and len(names) > MOST_FILES:
            yield f"{folder} has {len(names)} files, and the limit is {MOST_FILES}"


def _past_interfaces(tree: ast.Module, own: str, packages: dict[str, Path]) -> Iterator[str]:
    for node in ast.walk(tree):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        for module in modules:
            package, *rest = module.split(".")
            if package == own or package not in packages or not rest:
                continue
            file = packages[package].joinpath(*rest).with_suffix(".py")
            if file.is_file() and file.stem not in _exports(file.parent):
                yield f"line {node.lineno} imports {module}, which its folder's __init__ does not export"


def _exports(folder: Path) -> set[str]:
    stub = folder / "__init__.pyi"
    tree = ast.parse((stub if stub.exists() else folder / "__init__.py").read_bytes())
    return {alias.name for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names}


def _other_callers(tree: ast.Module, file: Path) -> Iterator[str]:
    for node in ast.walk(tree):
        name = node.attr if isinstance(node, ast.Attribute) else node.name if isinstance(node, ast.alias) else None
        if name in ONE_CALLER and not file.as_posix().endswith(f"/{ONE_CALLER[name]}"):
            yield f"line {node.lineno} uses {name}, which is for {ONE_CALLER[name] or 'other programs'} alone"
