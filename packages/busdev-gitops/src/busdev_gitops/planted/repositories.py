"""Settings and hooks that a process has given to a repository inside the working tree, which Git would obey."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from busdev_gitops.planted.removal import replace_file
from busdev_gitops.planted.survey import Files, FileState, Place, Survey, common_dir_of, git_dir_behind, take_survey

# Is given the bytes of a config file. Returns what `git config -z --list` prints, or None if git cannot read it.
ReadConfig = Callable[[bytes], bytes | None]
# What `git init`, `git clone` and everyday work write, and what starts no program.
_HARMLESS_KEY = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|precomposeunicode)"
    r"|core\.(autocrlf|eol|safecrlf|quotepath|sparsecheckout|sparsecheckoutcone)"
    r"|extensions\.(objectformat|refstorage|relativeworktrees|worktreeconfig)|user\.(name|email)"
    r"|(commit|tag)\.gpgsign|gc\.auto|maintenance\.auto|init\.defaultbranch|pull\.(ff|rebase)|advice\.\w+"
    r"|lfs\.repositoryformatversion|submodule\.active|submodule\..+\.(url|active)"
    r"|branch\..+\.(remote|merge|rebase|vscode-merge-base)|remote\..+\.(url|pushurl|fetch|mirror|tagopt|prune)"
)
_REMOTE_HELPER = re.compile(r"[\w+.-]+::")


def records_folder(place: Place) -> Path:
    """Where the surveys of a tree are kept while processes work in it. No confined process can write there."""
    return place.common_dir / "bus-dev" / "surveys" / hashlib.sha256(os.fsencode(place.root)).hexdigest()[:12]


def copies_folder(place: Place, token: str) -> Path:
    """Where what is taken out goes."""
    return place.common_dir / "bus-dev" / "set-aside" / token


def open_surveys(place: Place) -> Iterator[tuple[str, Survey]]:
    """Yield the token and the survey of each process that is at work in the tree, or was when it was killed."""
    for path in sorted(records_folder(place).glob("*")):
        # It may be half written, or just have gone.
        with suppress(OSError, ValueError, KeyError):
            yield path.name.rpartition("-")[2], Survey.decode(json.loads(path.read_bytes())["survey"])


def disarm_meanwhile(place: Place, read_config: ReadConfig) -> None:
    """For whoever reads a tree in which another process is at work, such as the page. That process reports it."""
    for token, before in open_surveys(place):
        # From inside the sandbox no copy can be kept, and nothing needs protecting.
        if os.access(records_folder(place), os.W_OK):
            disarm(place, before, take_survey(place, (), before), copies_folder(place, token) / "git", read_config)


def disarm(place: Place, before: Survey, now: Survey, copies: Path, read_config: ReadConfig) -> None:
    """Take out what could make Git start a program. A repository that was there before gets its own back."""
    for folder, controls in now.git_dirs.items():
        earlier = before.git_dirs.get(folder)
        # Those of a submodule are read-only in the sandbox, and a contract compares them.
        if earlier is not None and Path(os.path.normpath(place.root / folder)).is_relative_to(place.git_dir):
            continue
        for name, state in _corrections(place, folder, earlier or {}, controls, read_config):
            replace_file(place.root, os.path.normpath(f"{folder}/{name}"), state, copies)
    checked = {Path(os.path.realpath(place.root / folder)) for folder in now.git_dirs}
    for path, state in now.pointers.items():
        earlier_state = before.pointers.get(path)
        git_dir = git_dir_behind(place.root / path)
        # A worktree of a repository that was checked has that one's settings, and perhaps its own.
        is_worktree = common_dir_of(git_dir) in checked and not os.path.lexists(git_dir / "config.worktree")
        is_safe = git_dir in checked or is_worktree
        if earlier_state != state and (earlier_state or not is_safe):
            replace_file(place.root, path, earlier_state, copies)
    # A folder may have taken the place of a `.git` file.
    for path in before.pointers.keys() & now.git_dirs.keys():
        replace_file(place.root, path, before.pointers[path], copies / "replaced")


def _corrections(
    place: Place, folder: str, earlier: Files, now: Files, read_config: ReadConfig
) -> Iterator[tuple[str, FileState | None]]:
    for name in [*sorted(now), *sorted(earlier.keys() - now.keys())]:
        old = earlier.get(name)
        new = now.get(name)
        if old == new:
            continue
        entries = _entries(new, read_config) if name.startswith("config") else None
        if entries is None:
            yield name, old
            continue
        risky = [entry for entry in entries if not _is_harmless(place, folder, *entry)]
        if old is None:
            if risky:
                yield name, _config_file([entry for entry in entries if entry not in risky])
        elif risky != [entry for entry in _entries(old, read_config) or () if not _is_harmless(place, folder, *entry)]:
            yield name, old


def _entries(state: FileState | None, read_config: ReadConfig) -> list[tuple[str, str]] | None:
    if not (state and state.is_whole and stat.S_ISREG(state.mode)) or (listed := read_config(state.data)) is None:
        return None
    entries = (entry.partition("\n") for entry in listed.decode("latin-1").split("\0")[:-1])
    return [(key, value if has_value else "true") for key, has_value, value in entries]


def _is_harmless(place: Place, folder: str, key: str, value: str) -> bool:
    if key == "core.worktree":
        files = os.path.realpath(place.root / folder / os.fsdecode(value.encode("latin-1")))
        return place.root in Path(files).parents
    if key.endswith(("url", ".remote")) and _REMOTE_HELPER.match(value):
        return False
    return bool(_HARMLESS_KEY.fullmatch(key))


def _config_file(entries: list[tuple[str, str]]) -> FileState:
    lines = []
    for key, value in entries:
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        lines.append(f"[{section} {_quoted(subsection)}]" if subsection else f"[{section}]")
        lines.append(f"\t{name} = {_quoted(value)}")
    return FileState(stat.S_IFREG | 0o644, "".join(f"{line}\n" for line in lines))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
