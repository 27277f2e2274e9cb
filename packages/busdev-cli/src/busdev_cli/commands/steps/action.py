"""`action set`, `action generate`, `action unset` and `action list`."""

from dataclasses import asdict
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_cli.views.definitions import print_lines, warn_of
from busdev_runner import Word, command
from busdev_runner.commands import defining
from busdev_runner.project import catalog

_Name = Annotated[str, Word("NAME")]
_FILES = (".txt",)


@command("action set", "echo 'Fix the failing tests of {{MODULE_NAME}}.' | bus-dev action set fix-tests")
def set_(inv: Invocation, name: _Name) -> None:
    """Create or replace a prompt action from standard input."""
    defining.set_from_stdin(inv.workspace(), name, _FILES)


@command("action generate", "bus-dev action generate changelog 'Add the latest commits to CHANGELOG.md'")
def generate(inv: Invocation, name: _Name, instruction: Annotated[list[str], Word("INSTRUCTION...")]) -> None:
    """Have an agent, with no tools, draft a prompt action."""
    defining.generate(inv.workspace(), name, _FILES, " ".join(instruction))


@command("action unset", "bus-dev action unset fix-tests")
def unset(inv: Invocation, name: _Name) -> None:
    """Remove a prompt action. One that is not there is no error."""
    defining.unset(inv.workspace(), name, _FILES)


@command("action list", "bus-dev action list")
def list_(inv: Invocation) -> None:
    """List the names of the prompt actions."""
    listing = catalog(inv.workspace()).entries()
    warn_of(inv, listing.warnings)
    print_lines(inv, [asdict(entry) for entry in listing.entries if entry.type == "action prompt"], "name")
