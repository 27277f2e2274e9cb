"""`script set`, `script generate`, `script unset` and `script list`."""

import sys
from dataclasses import asdict
from typing import Annotated, Literal

from busdev_cli.invocation import Invocation
from busdev_cli.views.definitions import print_lines, warn_of
from busdev_runner import Word, command
from busdev_runner.commands import defining
from busdev_runner.project import catalog
from busdev_tokens import SCRIPT_PLATFORMS

_Name = Annotated[str, Word("NAME")]
_Platform = Annotated[
    Literal["unix", "windows", "windows-ps1", "both"] | None,
    Word(
        "unix|windows|windows-ps1|both",
        "unix is .sh, windows .bat, windows-ps1 .ps1, and both .sh and .bat. Default: this system.",
    ),
]


@command("script set", "echo 'pytest \"$@\"' | bus-dev script set test")
def set_(inv: Invocation, name: _Name, *, platform: _Platform = None) -> None:
    """Create or replace a script action from standard input."""
    defining.set_from_stdin(inv.workspace(), name, _suffixes(platform))


@command("script generate", "bus-dev script generate lint --platform=unix 'Run ruff and mypy'")
def generate(
    inv: Invocation,
    name: _Name,
    instruction: Annotated[list[str], Word("INSTRUCTION...")],
    *,
    platform: _Platform = None,
) -> None:
    """Have an agent, with no tools, draft a script action."""
    defining.generate(inv.workspace(), name, _suffixes(platform), " ".join(instruction))


@command("script unset", "bus-dev script unset test --platform=both")
def unset(inv: Invocation, name: _Name, *, platform: _Platform = None) -> None:
    """Remove a script action's variants. One that is not there is no error."""
    defining.unset(inv.workspace(), name, _suffixes(platform))


@command("script list", "bus-dev script list")
def list_(inv: Invocation) -> None:
    """List script actions: name, variants, and enabled, disabled or other-platform, separated by tabs."""
    tokens = catalog(inv.workspace())
    warn_of(inv, tokens.entries().warnings)
    print_lines(inv, [asdict(script) for script in tokens.scripts()], "name", "variants", "status")


def _suffixes(platform: str | None) -> tuple[str, ...]:
    return SCRIPT_PLATFORMS[platform or ("windows" if sys.platform == "win32" else "unix")]
