"""`mcp`."""

import signal
from importlib.util import find_spec

from busdev_cli.invocation import Invocation
from busdev_runner import Failure, command


@command("mcp", "claude mcp add bus-dev -- bus-dev mcp")
def mcp(inv: Invocation) -> None:
    """Serve verify, do, status, show, diff and stop to a coding agent, over standard input and output."""
    if find_spec("mcp") is None:
        hint = "in your clone of bus-dev, run `pipx install --force '.[mcp]'`, or `pip install '.[mcp]'`"
        raise Failure("this bus-dev was installed without its `mcp` extra", hint)
    from busdev_cli.mcp_server import serve

    # Each call is a process of its own, so the server has nothing to tidy up.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    serve(inv.own_program(), inv.cwd, inv.env)
