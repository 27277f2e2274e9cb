"""`ui`."""

import webbrowser
from typing import Annotated

import typer

from busdev_cli.parsing import example, invocation, new_app

app = new_app()


@app.command(epilog=example("bus-dev ui", "bus-dev ui --port 7700 --no-open"))
def ui(
    ctx: typer.Context,
    port: Annotated[int, typer.Option("--port", metavar="N", min=0, max=65535, help="Default: any free one.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the address.")] = False,
) -> None:
    """Serve the inbox, runs, the board and spend as a page on this machine, until Ctrl-C. Runs go on after that."""
    from busdev_web import serving, watch

    inv = invocation(ctx)
    workspace = inv.workspace()
    with serving(workspace, inv.own_program(), port, browser=None if no_open else webbrowser.open) as url:
        if inv.json:
            inv.out_json({"url": url})
        else:
            inv.out(url)
        watch(workspace)
