"""Finds out whether checks fail in a new worktree for lack of something, and not because of the code.

Nothing here runs in the user's checkout or outside the sandbox: a suite may reset the database that it finds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner import Cause, Workspace, listed
from busdev_runner.checks import CheckResult, CleanChecks, users_ignored_files
from busdev_runner.confinement import confines, how_to_turn_off
from busdev_runner.project import script_files
from busdev_runner.settings import FILE

# Such a file may hold a key, or the address of a real database.
_SETTINGS = re.compile(
    r"(^|[._-])(env(rc)?|secrets?|credentials?|config|settings|local|keys?|tokens?|vars)([._-]|$)"
    r"|\.(cfg|conf|ini|json|pem|properties|toml|ya?ml)$|^\..*rc$",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"^\W*(?:export\s+)?([A-Z][A-Z0-9_]{2,})\W*[=:]", re.MULTILINE)
# A program that ignores the proxy's variables says this, and the proxy never hears of it.
_NO_NETWORK = re.compile(r"EAI_AGAIN|ENETUNREACH|failure in name resolution|network is unreachable", re.IGNORECASE)
_COPY_HINT = f"commit what they need, or set `worktree.copy` or `worktree.setup` in {FILE}"


def causes_of(worktree: Workspace, failed: Sequence[CheckResult], lacking: Sequence[str]) -> list[Cause]:
    """`lacking` are the ignored paths of the user's checkout that the worktree did not get."""
    causes = list(dict.fromkeys(_from_sandbox(worktree, failed)))
    return causes or list(_from_lacking_files(worktree, failed, lacking))


def _from_sandbox(worktree: Workspace, failed: Sequence[CheckResult]) -> Iterator[Cause]:
    for result in failed:
        for cause in result.causes:
            yield Cause(cause.text, f"{cause.hint}, or use {how_to_turn_off(worktree)}")
        if not result.causes and _NO_NETWORK.search(result.output) and confines(worktree):
            hint = (
                f"add it to `allow_network` in {FILE}, and let it obey HTTPS_PROXY; or use {how_to_turn_off(worktree)}"
            )
            yield Cause(f"{result.command} found no network in the sandbox", hint)


def _from_lacking_files(worktree: Workspace, failed: Sequence[CheckResult], lacking: Sequence[str]) -> Iterator[Cause]:
    """Try the checks on copies of the files. One that it would be unsafe to lend counts if the failure points to it."""
    user = worktree.origin
    if user is None or not lacking:
        return
    root = user.repo.root
    ignored = [path for path in users_ignored_files(user) if not (root / path).is_symlink()]
    files = gitops.matching(ignored, [f":(literal){path.rstrip('/')}" for path in lacking])
    unsafe = [] if _is_sealed(worktree) else [path for path in files if _SETTINGS.search(Path(path).name)]
    lent = tuple(path for path in files if path not in unsafe)
    clues = _clues(worktree, failed)
    if lent and _pass_with(worktree, lent, failed):
        names = [path for path in lacking if any(file.startswith(path) for file in lent)]
        names.sort(key=lambda path: not _mentions(clues, Path(path).name))
        yield Cause(f"it lacks {listed(map(user.from_repo, names))}, and they pass with a copy", _COPY_HINT)
    elif named := [path for path in unsafe if _points_to(clues, root / path)]:
        yield Cause(f"it lacks {listed(map(user.from_repo, named))}, which they seem to need", _COPY_HINT)


def _pass_with(worktree: Workspace, lent: tuple[str, ...], failed: Sequence[CheckResult]) -> bool:
    with CleanChecks(worktree, lent).on(str(worktree.repo.head())) as there:
        return not any(there.result(result.command).problem for result in failed)


def _is_sealed(workspace: Workspace) -> bool:
    """Whether a check can change nothing outside its checkout, whatever keys and addresses it is given."""
    settings = workspace.settings
    return confines(workspace) and not (settings.sandbox.ports or settings.sandbox.write or settings.allow_network)


def _clues(worktree: Workspace, failed: Sequence[CheckResult]) -> str:
    """The output and the scripts of the checks that failed."""
    scripts = (path for result in failed for path in script_files(worktree.root, result.command))
    return "\n".join([*(result.output for result in failed), *map(_text, scripts)])


def _points_to(clues: str, file: Path) -> bool:
    """Whether they name the file, a module of that name, or a variable that it sets."""
    names = [file.name, *_VARIABLE.findall(_text(file))]
    if file.suffix == ".py":
        names.append(f"{file.stem}'")  # As in: No module named 'app.local_settings'
    return any(_mentions(clues, name) for name in names)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
