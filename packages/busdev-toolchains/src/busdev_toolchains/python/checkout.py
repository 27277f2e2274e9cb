"""Python, with venv, uv or Poetry."""

import os
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts, search_path
from busdev_toolchains.python.virtualenvs import (
    bring_outside,
    editable_projects,
    environments_of,
    is_virtualenv,
    repoint,
)

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_LOCKS = ("uv.lock", "poetry.lock")
MANIFESTS = (*_PROJECT_FILES, *_LOCKS, "*requirements*.txt", "requirements/*.txt")
_BUILD_TOOLS = ("flit", "hatch", "maturin", "pdm", "poetry", "setuptools", "uv")
# Many projects have these beside their code, and none imports another's.
_NOT_IMPORTED = {"conftest", "docs", "examples", "noxfile", "scripts", "setup", "test", "tests"}


def declared(name: str, text: str) -> object:
    """Of pyproject.toml, all but the settings of linters and the like."""
    import tomllib

    if name != "pyproject.toml":
        return text
    project = tomllib.loads(text)
    tools = project.pop("tool", {})
    return project, [tools.get(tool) for tool in _BUILD_TOOLS] if isinstance(tools, dict) else tools


def is_install(folder: Path) -> bool:
    """A virtual environment, by any name."""
    return is_virtualenv(folder)


def is_needed(path: Path) -> bool:
    """Generated modules and translations, and an editable install's metadata."""
    return path.suffix in (".py", ".pyi", ".mo", ".egg-info") or path.name in (*_LOCKS, ".python-version")


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """Re-point each virtual environment, and bring the one that the user keeps elsewhere."""
    for folder in installs:
        repoint(checkouts, checkouts.source / folder, checkouts.target / folder)
    projects = [up for up in checkouts.upwards if _is_project(checkouts.target / up)]
    if not projects or any(Path(folder).parent in checkouts.upwards for folder in installs):
        return {}
    return bring_outside(checkouts, projects[0])


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """The environments that the user keeps elsewhere, and the other projects that any has installed as editable."""
    inside = [checkouts.source / folder for folder in installs]
    outside = [folder for up in checkouts.upwards for folder in environments_of(checkouts, up) if folder not in inside]
    projects = [project for folder in (*inside, *outside) for project in editable_projects(folder)]
    return [*outside, *(project for project in projects if not project.is_relative_to(checkouts.source))]


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """Activate the copied environment, and put this code before any install of the user's, editable or not."""
    env, variables = checkouts.env, {}
    if active := _to_activate(checkouts, installs):
        variables = {"VIRTUAL_ENV": str(active), "PATH": search_path([active / "bin", *os.get_exec_path(env)])}
    if "UV_PROJECT_ENVIRONMENT" in env:  # uv would point the user's environment at this checkout.
        variables["UV_PROJECT_ENVIRONMENT"] = str(active or ".venv")
    if roots := _import_roots(checkouts, manifests):
        variables["PYTHONPATH"] = search_path([*roots, *env.get("PYTHONPATH", "").split(os.pathsep)])
    return variables


def _is_project(folder: Path) -> bool:
    return any(path for name in (*MANIFESTS, "Pipfile") for path in folder.glob(name))


def _to_activate(checkouts: Checkouts, installs: list[str]) -> Path | None:
    folders = [checkouts.target / folder for folder in installs]
    used = checkouts.moves.apply(checkouts.env.get("VIRTUAL_ENV", ""))
    nearest = (folder for up in checkouts.upwards for folder in folders if folder.parent == checkouts.target / up)
    return Path(used) if Path(used) in folders else next(nearest, None)


def _import_roots(checkouts: Checkouts, manifests: list[str]) -> list[Path]:
    projects = sorted({Path(path).parent for path in manifests if Path(path).name in _PROJECT_FILES})
    own = next((up for up in checkouts.upwards if up in projects), None)
    roots = {project: _import_root(checkouts.target / project) for project in projects}
    names = {project: _importable(root) for project, root in roots.items()}
    counts = Counter(name for each in names.values() for name in each)
    # A folder is left out if it would hide the standard library, or a package of the same name in another project.
    return [
        roots[project]
        for project in sorted(projects, key=lambda project: project != own)
        if names[project] and names[project].isdisjoint(sys.stdlib_module_names)
        if project == own or all(counts[name] == 1 for name in names[project])
    ]


def _import_root(project: Path) -> Path:
    folders = (project / name for name in ("src", "lib", "python"))
    return next((each for each in folders if not (each / "__init__.py").exists() and _importable(each)), project)


def _importable(folder: Path) -> set[str]:
    names = {path.stem for path in folder.glob("*.py")} | {path.parent.name for path in folder.glob("*/*.py")}
    namespaces = {path.parents[1].name for path in folder.glob("*/*/__init__.py")}
    return {name for name in names | namespaces if name.isidentifier()} - _NOT_IMPORTED
