"""Arguments that the task and feature commands share."""

from typing import Annotated

import typer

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
