"""Where `triage` writes, told from the layout of folders alone."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from busdev_prompts.errors import PromptError

Mode = Literal["docs", "superproject", "module"]

STATUS_PAGE = "implementation/development-status.md"
_USE_CASE_FOLDERS = ("workflow", "use-cases")
_DOCS_SUBMODULE = re.compile(rb'^\s*path\s*=\s*"?(\./)?docs/?"?\s*([#;].*)?$', re.MULTILINE | re.IGNORECASE)
_LABELS: dict[Mode, str] = {"docs": "a docs repository", "superproject": "a superproject", "module": "a module"}
_GUIDANCE = (
    "run triage from the root of a docs repository (it has docs/modules and docs/sdd), of a superproject "
    "(it has that repository as its docs submodule), or of a bus-* module (it has that repository at ../docs)"
)


@dataclass(frozen=True)
class TriageContext:
    """The docs repository, and git pathspecs (relative to it) for the pages that triage may change or add."""

    mode: Mode
    docs_root: Path
    content_root: Path
    may_change: tuple[str, ...]
    may_add: tuple[str, ...]


def triage_context(root: str | Path, name: str) -> TriageContext:
    """Classify the module at `root`; raise PromptError unless exactly one of the three layouts fits."""
    root = Path(root).absolute()
    try:
        found = _candidates(root, name)
        if not found:
            raise PromptError(f"triage found no docs repository for {root}", hint=_GUIDANCE)
        if len(found) > 1:
            layouts = " and ".join(_LABELS[mode] for mode in found)
            raise PromptError(f"the triage context is ambiguous: {root} looks like {layouts}", hint=_GUIDANCE)
        ((mode, docs_root),) = found.items()
        content = _content_root(docs_root)
    except OSError as error:
        raise PromptError(f"triage cannot read {error.filename}: {error.strerror}", hint=_GUIDANCE) from error
    if content is None:
        raise PromptError(
            f"the docs submodule {docs_root} has no docs/modules and docs/sdd",
            hint="if it is not checked out, run `git submodule update --init docs`",
        )
    prefix = "" if content == docs_root else "docs/"
    pages = f":(literal){prefix}modules/{name}.md" if mode == "module" else f":(glob){prefix}modules/bus-*.md"
    return TriageContext(
        mode=mode,
        docs_root=docs_root,
        content_root=content,
        may_change=(f":(literal){prefix}{STATUS_PAGE}", pages),
        may_add=tuple(f":(glob){prefix}{folder}/*.md" for folder in _USE_CASE_FOLDERS),
    )


def _candidates(root: Path, name: str) -> dict[Mode, Path]:
    found: dict[Mode, Path] = {}
    if _has_pages(root / "docs"):
        found["docs"] = root
    gitmodules = root / ".gitmodules"
    if gitmodules.is_file() and _DOCS_SUBMODULE.search(gitmodules.read_bytes()):
        found["superproject"] = root / "docs"
    if name.startswith("bus-") and _content_root(root.parent / "docs"):
        found["module"] = root.parent / "docs"
    return found


def _content_root(docs_root: Path) -> Path | None:
    if _has_pages(docs_root / "docs"):
        return docs_root / "docs"
    return docs_root if _has_pages(docs_root) and (docs_root / ".git").exists() else None


def _has_pages(folder: Path) -> bool:
    return (folder / "modules").is_dir() and (folder / "sdd").is_dir()
