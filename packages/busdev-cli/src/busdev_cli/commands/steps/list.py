"""`list`."""

from dataclasses import asdict
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_cli.views.definitions import warn_of
from busdev_runner import StepResult, UsageError, Word, command
from busdev_runner.project import catalog
from busdev_tokens import Catalog


@command("list", "bus-dev list | cut -f1")
def list_tokens(inv: Invocation, *args: Annotated[str, Word("")]) -> StepResult:
    """Show every token that can run here, one a line: its name, type and source, then its steps or a description,
    separated by tabs. Outside a repository only the built-ins are shown. A broken definition is a warning.
    """
    if args:
        raise UsageError(f'`list` takes no argument, and got "{args[0]}"', "`bus-dev list --help` shows how to use it")
    workspace = inv.find_workspace(run_git=False)
    listing = (catalog(workspace) if workspace.is_module else Catalog(None, {})).entries()
    warn_of(inv, listing.warnings)
    for note in listing.notes:
        inv.note(f"{note}; {note.hint}")
    lines = []
    for entry in listing.entries:
        steps = [" ".join(entry.steps)] if entry.type == "pipeline" else []
        lines.append("\t".join([entry.name, entry.type, entry.source, *steps, entry.description]).removesuffix("\t"))
    return StepResult(text="\n".join(lines), data=[asdict(entry) for entry in listing.entries])
