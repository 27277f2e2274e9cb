"""The instructions and rules for coding agents that a user keeps out of Git. An agent in a worktree needs them too."""

import os
import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import PurePosixPath

from busdev_gitops.repository import Repository

_INSTRUCTIONS = re.compile(
    r"(AGENTS|CLAUDE|GEMINI|QWEN)(\.local|\.override)?\.md|copilot-instructions\.md|\.cursorrules"
)
_FOLDERS = (".agents", ".claude", ".codex", ".cursor", ".gemini", ".kimi-code", ".opencode", ".qwen")
# Not `settings.local.json`, which Claude reads from the user's checkout, nor `.env`, caches or other worktrees.
_IN_FOLDER = re.compile(
    r"[^/]*\.md|agents?|commands?|hooks|plugins?|policies|rules|scripts|skills?|(settings|hooks|cli)\.json|config\.toml"
)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")


def ignored_instructions(source: Repository, ignored: Collection[str], skip: Collection[str]) -> list[str]:
    """Return their paths, with those of the ignored Markdown files that they import."""
    entries = {entry.rstrip("/") for entry in ignored} - {path.rstrip("/") for path in skip}
    paths: list[str] = []
    for entry in sorted(entries):
        inside = [entry]
        if PurePosixPath(entry).name in _FOLDERS and (source.root / entry).is_dir():
            inside = sorted(f"{entry}/{path.name}" for path in (source.root / entry).iterdir())
        paths += filter(is_for_agents, inside)
    # The list grows while it is read.
    for path in paths:
        if path.endswith(".md") and (source.root / path).is_file():
            for name in _IMPORT.findall((source.root / path).read_text(encoding="utf-8", errors="replace")):
                imported = PurePosixPath(os.path.normpath(PurePosixPath(path).parent / name))
                if str(imported) not in paths and not entries.isdisjoint(map(str, (imported, *imported.parents))):
                    paths.append(str(imported))
    return paths


def is_for_agents(path: str) -> bool:
    """Tell whether a path from the root holds instructions or rules for coding agents."""
    parts = path.split("/")
    in_folder = (name for folder, name in pairwise(parts) if folder in _FOLDERS)
    return bool(_INSTRUCTIONS.fullmatch(parts[-1])) or any(map(_IN_FOLDER.fullmatch, in_folder))
