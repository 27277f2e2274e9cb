"""What a command in a project's file does: which others it runs, and whether a check may do that."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.protocol import Linter, Toolchain, Words
from busdev_toolchains.registry import toolchains
from busdev_toolchains.task_runners.known import RUNNERS
from busdev_toolchains.words import Said, commands_in, starts_with

_NETWORK = (
    r"sudo|apt(-get)?|brew|(curl|wget) .*https?://(?!localhost|127\.)\S*.*|git (clone|fetch|pull|push)"
    r"|docker(-compose)?|podman|mise (install|i|use)"
)
_WATCHING = re.compile(r"(watch(exec)?|entr|\S+ watch|.* --watch(All)?)( (?!false)|$)")
_WRITING = re.compile(
    r"-[wio]|--(fix(-only)?|write|apply(-unsafe)?|in-place|add-noqa|watch|install-types|createstub"
    r"|out|output|output-file|junit-xml|[\w-]+-report)(=(?!false).*)?"
)
_OUTSIDE = re.compile(r"(^|=)(/|\.\./)|://")
_ASSIGNMENT = re.compile(r"\w+=.*")
# Such as `${BIN}pytest`.
_AFTER_VARIABLE = re.compile(r"\$[{(]\w+[})]/?(\w[\w-]*)")
_PREFIXES = {"exec", "time", "env", "then", "else", "do"}
# Options of a launcher that take the next word.
_VALUED = {"--group", "--extra", "--only-group", "--with", "--python", "--from", "-p"}


def reached(root: Path, commands: Iterable[Said], seen: set[tuple[Words, bool]] | None = None) -> Iterator[Said]:
    """Yield each command without its launcher. After the call of a task come the commands of that task."""
    seen = set() if seen is None else seen
    for command in map(_unwrapped, commands):
        yield command
        if (command.words, command.stands_alone) not in seen:
            seen.add((command.words, command.stands_alone))
            for line in task_lines(root, command.words) or ():
                inner = commands_in(command.source, line, is_plain=command.is_plain, folder=command.folder)
                yield from reached(root, inner, seen)


def reached_by(root: Path, script: str) -> list[Said]:
    """Return all that a check's script runs when it has no arguments."""
    bare = script.replace(' -- "$@"', "").replace(' "$@"', "")
    return list(reached(root, commands_in("the project", bare)))


def task_lines(root: Path, words: Words) -> list[str] | None:
    """Return the lines of the task that a command calls, whichever runner has it."""
    for read in (*(each.task_lines for each in RUNNERS), *(each.task_lines for each in toolchains().values())):
        try:
            lines = read(root, words)
        except ToolchainError:
            continue  # The file is named when the runner is asked for its own checks.
        if lines is not None:
            return list(lines)
    return None


def installs(words: Words) -> bool:
    """Tell whether a command installs, publishes or needs the network."""
    patterns = [_NETWORK, *(each.INSTALLING for each in toolchains().values() if each.INSTALLING)]
    return any(re.match(rf"(?:{pattern})(?: |$)", " ".join(words)) for pattern in patterns)


def watches(words: Words) -> bool:
    """Tell whether a command waits for changes, and so never ends."""
    return bool(_WATCHING.match(" ".join(words)))


def runs_tests(words: Words) -> bool:
    return any(starts_with(words, runner) for each in toolchains().values() for runner in each.TEST_RUNNERS)


def linter_of(words: Words) -> tuple[Toolchain, Linter] | None:
    for toolchain in toolchains().values():
        for linter in toolchain.LINTERS:
            if starts_with(words, linter.program):
                return toolchain, linter
    return None


def writes(words: Words) -> bool:
    """Tell whether a linter's command changes files."""
    found = linter_of(words)
    if not found:
        return False
    needed = found[1].needs_one_of
    return any(map(_WRITING.fullmatch, words)) or bool(needed and set(needed).isdisjoint(words))


def can_be_copied(command: Said) -> bool:
    """Tell whether a linter's command may become a check as it is."""
    return command.stands_alone and not writes(command.words) and not any(map(_OUTSIDE.search, command.words))


def _unwrapped(command: Said) -> Said:
    words = command.words
    if len(words) > 1 and _ASSIGNMENT.fullmatch(words[0]):
        return _unwrapped(command._replace(words=words[1:], is_plain=False))
    if found := _AFTER_VARIABLE.fullmatch(words[0]):
        return _unwrapped(command._replace(words=(found[1], *words[1:]), is_plain=False))
    if len(words) > 1 and words[0] in _PREFIXES and not words[1].startswith("-"):
        return _unwrapped(command._replace(words=words[1:]))
    if "/" in words[0] and Path(words[0]).parent.name in ("bin", ".bin"):
        words = (Path(words[0]).name, *words[1:])
    for launcher in (launcher for each in toolchains().values() for launcher in each.LAUNCHERS):
        if starts_with(words, launcher):
            rest = words[len(launcher.split()) :]
            while rest and rest[0].startswith("-"):
                rest = rest[2:] if rest[0] in _VALUED else rest[1:]
            if rest:
                return _unwrapped(command._replace(words=rest))
    return command._replace(words=words)
