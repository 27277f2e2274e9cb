"""`ui`."""

import webbrowser
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, Word, command, switch


@command("ui", "bus-dev ui", "bus-dev ui --port 7700 --no-open")
def ui(
    inv: Invocation,
    *,
    port: Annotated[int, Word("N", "Default: any free one.", least=0, most=65535)] = 0,
    no_open: Annotated[bool, switch("Only print the address.")] = False,
) -> None:
    """Serve the inbox, runs, the board and spend as a page on this machine, until Ctrl-C. Runs go on after that."""
    from busdev_web import serving, watch

    workspace = inv.workspace()
    with serving(workspace, inv.own_program(), port, browser=None if no_open else webbrowser.open) as url:
        inv.show(StepResult(text=url, data={"url": url}))
        watch(workspace)
