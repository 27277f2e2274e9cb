"""`list`."""

from dataclasses import asdict
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import UsageError, Word, command
from busdev_runner.project import catalog
from busdev_tokens import Catalog


@command("list", "bus-dev list | cut -f1")
def list_tokens(inv: Invocation, *args: Annotated[str, Word("")]) -> None:
    """Show every token that can run here, one a line: its name, type and source, then its steps or a description,
    separated by tabs. Outside a repository only the built-ins are shown. A broken definition is a warning.
    """
    if args:
        raise UsageError(f'`list` takes no argument, and got "{args[0]}"', "`bus-dev list --help` shows how to use it")
    workspace = inv.find_workspace(run_git=False)
    listing = (catalog(workspace) if workspace.is_module else Catalog(None, {})).entries()
    for warning in listing.warnings:
        inv.warn(str(warning), warning.hint)
    for note in listing.notes:
        inv.note(f"{note}; {note.hint}")
    if inv.json:
        inv.out_json([asdict(entry) for entry in listing.entries])
        return
    lines = []
    for entry in listing.entries:
        steps = [" ".join(entry.steps)] if entry.type == "pipeline" else []
        lines.append("\t".join([entry.name, entry.type, entry.source, *steps, entry.description]).removesuffix("\t"))
    inv.out("\n".join(lines))
