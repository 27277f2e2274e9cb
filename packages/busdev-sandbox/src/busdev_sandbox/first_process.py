"""Process 1 of the sandbox. Run as a script: DOOR PORTS COMMAND...

It listens on the private loopback and hands those sockets out through DOOR, so no relay has to run inside.
Then it runs the command, and gives what that leaves behind a moment to clean up.
"""

# The modules behind `socket` and `signal` load in a third of the time, and this runs before every step.
import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys
import time

GRACE_SECONDS = 3.0
_STOPS = (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP)


def listen(family: int, host: str, port: int) -> _socket.socket:
    listener = _socket.socket(family)
    listener.bind((host, port))
    listener.listen(128)
    return listener


def hand_out(door: str, ports: list[int]) -> int:
    """Return the proxy's port."""
    listeners = [listen(_socket.AF_INET, "127.0.0.1", port) for port in ports]
    for port in ports:
        try:  # noqa: SIM105 - contextlib is slow to load
            listeners.append(listen(_socket.AF_INET6, "::1", port))
        except OSError:
            pass  # IPv6 is switched off
    proxy = listen(_socket.AF_INET, "127.0.0.1", 0)
    descriptors = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in (proxy, *listeners))
    outside = _socket.socket(_socket.AF_UNIX)
    outside.connect(door)
    outside.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptors)])
    return int(proxy.getsockname()[1])


def become(command: list[str], proxy_port: int) -> None:
    # Python changes its own environment at start-up in the C locale, so read the one that it was given.
    with open("/proc/self/environ", "rb") as file:  # noqa: PTH123 - pathlib is slow to load
        env = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0") if entry)
    env = {name: value.replace(b"@BUSDEV_PROXY_PORT@", b"%d" % proxy_port) for name, value in env.items()}
    for name in (b"HTTP_PROXY", b"HTTPS_PROXY", b"http_proxy", b"https_proxy"):
        env[name] = b"http://127.0.0.1:%d" % proxy_port
    for number in (*_STOPS, _signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, _STOPS)
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        os.write(2, os.fsencode(f"cannot run {command[0]}: {error.strerror}\n"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def end_leftovers() -> None:
    """When this process ends, the kernel kills the others without warning."""
    try:
        # Whoever told us to stop has told them too, and a second signal could cut their clean-up short.
        if not _signal.sigpending():
            os.kill(-1, _signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.01)
    except (ProcessLookupError, ChildProcessError):
        pass


def main(door: str, ports: str, *command: str) -> None:
    if os.getpid() != 1:
        sys.exit("this runs only as the first process of a sandbox")
    _signal.pthread_sigmask(_signal.SIG_BLOCK, _STOPS)
    proxy_port = hand_out(door, [int(port) for port in ports.split()])
    if not (child := os.fork()):
        become(list(command), proxy_port)
    while (ended := os.wait())[0] != child:
        pass
    end_leftovers()
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main(*sys.argv[1:])
