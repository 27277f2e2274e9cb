"""The variables that prompts may use and that scripts find in their environment."""

from pathlib import Path

from busdev_prompts.errors import PromptError
from busdev_prompts.triage import STATUS_PAGE, triage_context

DEFAULT_DOCS_BASE_URL = "https://docs.busdk.com"

_TRIAGE_PATHS = {
    "DOCS_CONTENT_ROOT": "",
    "DOCS_MODULES_DIR": "modules",
    "DOCS_SDD_DIR": "sdd",
    "DEV_STATUS_PATH": STATUS_PAGE,
}


def is_bus_module(name: str) -> bool:
    """Tell whether the name is that of a BusDK module."""
    return name == "bus" or name.startswith("bus-")


def uses_reference(name: str, docs_base_url: str | None) -> bool:
    """Tell whether this module's requirements are published on a docs site."""
    return is_bus_module(name) or bool((docs_base_url or "").strip())


def variables(root: str | Path, name: str, *, docs_base_url: str | None) -> dict[str, str]:
    """Return the whole catalog, sorted by key, for the module `name` in the folder `root`."""
    root = Path(root).absolute()
    base = (docs_base_url or "").strip().rstrip("/") or DEFAULT_DOCS_BASE_URL
    suffix = name.removeprefix("bus-")
    script = "e2e.sh" if _has_plain_e2e_script(root) else f"e2e_bus_{suffix}.sh"
    catalog = {
        "AGENTS_FILE_PATH": str(root / "AGENTS.md"),
        "DOCS_BASE_URL": base,
        "E2E_SCRIPT": script,
        "E2E_SCRIPT_PATH": f"tests/{script}",
        "E2E_WORKSPACE_DIR": str(root),
        "MAIN_SDD_URL": f"{base}/sdd",
        "MODULE_DOCS_URL": f"{base}/modules/{name}",
        "MODULE_NAME": name,
        "MODULE_SDD_URL": f"{base}/sdd/{name}",
        "MODULE_SUFFIX": suffix,
        "PLAN_FILE": "PLAN.md",
        "PLAN_FILE_PATH": str(root / "PLAN.md"),
        **_triage_variables(root, name),
    }
    return dict(sorted(catalog.items()))


def _has_plain_e2e_script(root: Path) -> bool:
    try:
        return (root / "tests" / "e2e.sh").is_file()
    except OSError:
        return False


def _triage_variables(root: Path, name: str) -> dict[str, str]:
    try:
        context = triage_context(root, name)
    except PromptError:
        return dict.fromkeys([*_TRIAGE_PATHS, "DOCS_REPO_ROOT", "DOCS_REPO_SIBLING_PATH"], "")
    return {
        **{key: str(context.content_root / path) for key, path in _TRIAGE_PATHS.items()},
        "DOCS_REPO_ROOT": str(context.docs_root),
        "DOCS_REPO_SIBLING_PATH": str(context.docs_root) if context.mode == "module" else "",
    }
