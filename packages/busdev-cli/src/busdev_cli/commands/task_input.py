"""Arguments that the task and feature commands share."""

from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.errors import UsageError
from busdev_cli.files import SIZE_LIMIT, read_text
from busdev_cli.invocation import Invocation

Id = Annotated[str, typer.Argument(metavar="ID")]
AnyId = Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: all of them.")]
Title = Annotated[str, typer.Argument(metavar="TITLE")]
NewStatus = Annotated[str | None, typer.Argument(metavar="[STATUS]")]
Status = Annotated[str | None, typer.Option("--status", metavar="STATUS", help="Only those with this status.")]
Depends = Annotated[list[str] | None, typer.Option("--depends", metavar="IDS", help="What must be done first: 3,4.")]
NewDepends = Annotated[list[str] | None, typer.Option("--depends", metavar="IDS", help='Replace them; "" for none.')]
Priority = Annotated[str, typer.Option("--priority", metavar="P", help="P0 to P3.", show_default=False)]
Section = Annotated[str | None, typer.Option("--section", metavar="NAME", help="The section to replace.")]
FromFile = Annotated[str | None, typer.Option("--from-file", metavar="PATH", help="The text; - is standard input.")]
As = Annotated[str | None, typer.Option("--as", metavar="STATUS", help="Check for entering this status.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
StrictCore = Annotated[bool, typer.Option("--strict-core", help="Fail on errors only, as by default.")]


def split_ids(values: list[str] | None) -> list[str]:
    """The ids of an option that may be repeated, or list several."""
    return " ".join(values or ()).replace(",", " ").split()


def read_input(inv: Invocation, path: str) -> str:
    """The text of a file, or of standard input for `-`."""
    if path != "-":
        if (text := read_text(inv.cwd / path)) is None:
            raise UsageError(f"there is no file {path}", "give a path from this folder, or - for standard input")
        return text
    try:
        with inv.cancel.at_once():
            data = inv.stdin.read(SIZE_LIMIT + 1).encode()
    except UnicodeError:
        raise UsageError("standard input is not UTF-8", "send the text as UTF-8") from None
    if len(data) > SIZE_LIMIT:
        raise UsageError("standard input is over the limit of 1 MB", "keep long text in a file of its own")
    return data.decode("utf-8-sig")


def update_content(
    inv: Invocation,
    store: tasks.Store,
    entry: tasks.Entry,
    status: str | None,
    *,
    section: str | None,
    path: str | None,
    parent: str | None,
    depends: list[str] | None,
) -> None:
    """The part of `update` that comes before any change of status."""
    relinks = parent is not None or depends is not None
    if (section is None) != (path is None) or (section is None and status is None and not relinks):
        hint = f"`bus-dev {entry.kind} update {entry.id} --section Design --from-file design.md`"
        raise UsageError("update needs a status, a link, or --section together with --from-file", hint)
    if status is not None:
        tasks.known_status(entry.kind, status)
    if section is not None and path is not None:
        # What a failed command leaves in a pipe or a file must not wipe a section.
        if not (text := read_input(inv, path)).strip():
            source = "standard input" if path == "-" else path
            raise UsageError(f"{source} is empty, so nothing was written", "to empty the section, give `<!-- -->`")
        for warning in tasks.write_section(store, entry.kind, entry.id, section, text):
            inv.warn(warning)
    if relinks:
        tasks.relink(
            store, entry.kind, entry.id, parent=parent, depends=None if depends is None else split_ids(depends)
        )
