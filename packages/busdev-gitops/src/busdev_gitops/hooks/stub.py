"""What git runs in place of a hook. Run as a script: NAME ARGUMENT...

It asks the process that started git what to run, and runs that on the hook's own input and output.
As `--inside FOLDER COMMAND...` it is the first part of that command, and gives the hook its folder and terminal.
"""

import fcntl
import json
import os
import select
import signal
import socket
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

# The variables that hold the numbers of two descriptors: the socket to git's parent, and a lent terminal.
DOOR = "BUS_DEV_HOOK_DOOR"
_TERMINAL = "BUS_DEV_HOOK_TERMINAL"
_KEPT_BYTES = 1 << 16


def send(line: socket.socket, message: dict[str, Any]) -> None:
    line.sendall(json.dumps(message).encode() + b"\n")


def receive(line: socket.socket) -> dict[str, Any] | None:
    """The two sides take turns, so nothing follows a message. Gives None if the other side has gone."""
    data = b""
    while not data.endswith(b"\n"):
        if not (more := line.recv(1 << 16)):
            return None
        data += more
    message: dict[str, Any] = json.loads(data)
    return message


def main(name: str, *args: str) -> int:
    line, far_end = socket.socketpair()
    with socket.socket(fileno=int(os.environ.pop(DOOR))) as door, far_end:
        socket.send_fds(door, [b"."], [far_end.fileno()])
    send(line, {"name": name, "args": args, "cwd": os.getcwd(), "env": dict(os.environ)})  # noqa: PTH109
    if (launch := receive(line)) is None:
        return 1
    if not launch["argv"]:
        return 0
    if not launch["watched"]:
        _become(launch["argv"], launch["env"])
    code, output = _run(launch, line)
    send(line, {"code": code, "output": output.decode(errors="replace")})
    # Git must not go on until what the hook left behind has been dealt with.
    return code if receive(line) is not None else 1


def _become(argv: list[str], env: dict[str, str]) -> None:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(argv[0], argv, env)


def _run(launch: dict[str, Any], line: socket.socket) -> tuple[int, bytes]:
    """Pass on what the command prints, and keep the end. It is killed when the other side hangs up."""
    import subprocess

    # Ctrl-C ends git, upon which the other side hangs up.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    with ExitStack() as stack:
        env = launch["env"]
        routes: dict[int, int] = {}
        lent = []
        if launch["terminal"]:
            with suppress(OSError, termios.error):
                lent.append(stack.enter_context(_lent_terminal(routes)))
                env[_TERMINAL] = str(lent[0])
        child = subprocess.Popen(
            launch["argv"], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, pass_fds=lent
        )
        assert child.stdout
        printed = child.stdout.fileno()
        routes[printed] = sys.stderr.fileno()
        output = b""
        while printed in routes:
            ready = select.select([line.fileno(), *routes], [], [])[0]
            if line.fileno() in ready:
                child.kill()
                break
            for source in ready:
                data = os.read(source, 1 << 16)
                if not data:
                    del routes[source]
                    continue
                os.write(routes[source], data)
                if source == printed:
                    output = (output + data)[-_KEPT_BYTES:]
        return child.wait(), output


@contextmanager
def _lent_terminal(routes: dict[int, int]) -> Iterator[int]:
    """Give a new terminal, and add the routes that connect it to the user's. Through it, no key can be faked."""
    real = os.open("/dev/tty", os.O_RDWR)
    if os.tcgetpgrp(real) != os.getpgrp():
        raise OSError("a job in the background has no terminal to lend")
    ours, lent = os.openpty()
    mode = termios.tcgetattr(real)
    termios.tcsetwinsize(lent, termios.tcgetwinsize(real))
    tty.setcbreak(real, termios.TCSANOW)
    routes.update({real: ours, ours: real})
    try:
        yield lent
    finally:
        termios.tcsetattr(real, termios.TCSANOW, mode)


def inside(folder: str, *argv: str) -> None:
    os.chdir(folder)
    if number := os.environ.pop(_TERMINAL, None):
        os.setsid()
        fcntl.ioctl(int(number), termios.TIOCSCTTY, 0)
    _become(list(argv), dict(os.environ))


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        inside(*sys.argv[2:])
    try:
        sys.exit(main(*sys.argv[1:]))
    except (OSError, KeyError) as error:
        sys.exit(f"the {sys.argv[1]} hook was stopped, as the process that started git cannot be reached: {error}")
