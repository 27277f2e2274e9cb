"""The only way out: an HTTP proxy for listed hosts, and forwarded ports. It runs outside, on sockets from inside."""

from __future__ import annotations

import functools
import os
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from busdev_sandbox.errors import SandboxError
from busdev_sandbox.hosts import LOOPBACK, HostRule, address, host_rule
from busdev_sandbox.policy import Policy

# A host that is asked for again after this long is being retried; a side request gives up sooner.
RETRY_SECONDS = 2.0
LOWEST_PORT = 1024
_MOST_PORTS = 100
_MOST_REFUSALS = 200


class Proxy:
    def __init__(self, policy: Policy, env: Mapping[str, str]) -> None:
        self._rules, self._env = [host_rule(host) for host in policy.hosts], env
        self._more_rules = functools.cache(lambda: [host_rule(host) for host in policy.more_hosts()])
        # Programs ask no proxy for these.
        local = [rule.port for rule in self._rules if rule.host in LOOPBACK and rule.port]
        self.ports = sorted({*policy.ports, *local})
        if len(self.ports) > _MOST_PORTS:
            raise SandboxError(f"at most {_MOST_PORTS} ports can be forwarded", "list fewer")
        if wrong := [port for port in self.ports if not LOWEST_PORT <= port < 1 << 16]:
            raise SandboxError(f"port {wrong[0]} cannot be forwarded", f"use a port from {LOWEST_PORT} to 65535")
        # When each was first and last refused.
        self._refused: dict[str, tuple[float, float]] = {}
        self._open: set[socket.socket] = set()
        self._reached: set[str] = set()

    def reached(self) -> list[str]:
        return sorted(self._reached.copy())

    def refused(self) -> list[str]:
        return list(self._refused)

    def stuck_on(self) -> list[str]:
        refused = {} if self._open else self._refused.copy()
        return [host for host, (first, last) in refused.items() if last - first >= RETRY_SECONDS]

    @contextmanager
    def serving(self, folder: Path) -> Iterator[Path]:
        """Yield the Unix socket to which the sandbox sends its listeners."""
        with ExitStack() as stack:
            door = stack.enter_context(socket.socket(socket.AF_UNIX))
            # A socket's path may have 107 bytes, and a temporary folder's can be longer.
            descriptor = os.open(folder, os.O_PATH)
            stack.callback(os.close, descriptor)
            door.bind(f"/proc/self/fd/{descriptor}/door")
            door.listen(1)
            stop, stopped = map(stack.enter_context, socket.socketpair())
            thread = threading.Thread(target=self._accept, args=(door, stopped), daemon=True)
            thread.start()
            try:
                yield folder / "door"
            finally:
                stop.close()
                thread.join()
                for connection in self._open.copy():
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)

    def _accept(self, door: socket.socket, stopped: socket.socket) -> None:
        if not _ready([door], stopped):
            return
        # Only the first caller is heard, and that one comes before the command starts.
        with door, door.accept()[0] as caller:
            descriptors = socket.recv_fds(caller, 1, 2 * _MOST_PORTS + 1)[1]
        with ExitStack() as stack:
            listeners = [stack.enter_context(socket.socket(fileno=each)) for each in descriptors]
            while ready := _ready(listeners, stopped):
                for listener in ready:
                    with suppress(OSError, RuntimeError):
                        serve = self._proxy if listener is listeners[0] else self._forward
                        threading.Thread(target=_serve, args=(serve, listener.accept()[0]), daemon=True).start()

    def _forward(self, client: socket.socket) -> None:
        port = client.getsockname()[1]
        self._reached.add(address("localhost", port))
        with socket.create_connection(("localhost", port)) as server:
            self._relay(client, server)

    def _proxy(self, client: socket.socket) -> None:
        from busdev_sandbox.requests import answer, read_request
        from busdev_sandbox.upstream import LocalAddressError, open_connection

        try:
            request = read_request(client)
        except ValueError:
            return answer(client, "400 Bad Request", "this is a proxy: send CONNECT, or a whole http:// URL")
        target = address(request.host, request.port)
        if (rule := self._rule_for(request.host, request.port)) is None:
            return answer(client, "403 Forbidden", self._refuse(target))
        self._reached.add(target)
        try:
            server, greeting = open_connection(request, self._env, may_be_local=not rule.is_pattern)
        except LocalAddressError:
            self._reached.discard(target)
            return answer(client, "403 Forbidden", self._refuse(target))
        except (OSError, ValueError) as error:
            return answer(client, "502 Bad Gateway", f"the sandbox cannot reach {target}: {error}")
        with server:
            client.sendall(greeting)
            return self._relay(client, server)

    def _rule_for(self, host: str, port: int) -> HostRule | None:
        if host in LOOPBACK and port in self.ports:
            return HostRule(host, port)
        matching = [rule for rule in self._rules if rule.allows(host, port)]
        matching = matching or [rule for rule in self._more_rules() if rule.allows(host, port)]
        return min(matching, key=lambda rule: rule.is_pattern, default=None)

    def _refuse(self, target: str) -> str:
        now = time.monotonic()
        if target in self._refused or len(self._refused) < _MOST_REFUSALS:
            self._refused[target] = self._refused.get(target, (now, now))[0], now
        return f"the sandbox does not allow {target}"

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        for each in (client, server):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._open.add(server)
        try:
            sending = threading.Thread(target=_copy, args=(client, server), daemon=True)
            sending.start()
            _copy(server, client)
            sending.join()
        finally:
            self._open.discard(server)


def _ready(sockets: list[socket.socket], stopped: socket.socket) -> list[socket.socket]:
    """Wait for those that can be read; none once `stopped` can."""
    poll = select.poll()
    for each in (*sockets, stopped):
        poll.register(each, select.POLLIN)
    ready = {descriptor for descriptor, _ in poll.poll()}
    return [] if stopped.fileno() in ready else [each for each in sockets if each.fileno() in ready]


def _serve(serve: Callable[[socket.socket], None], client: socket.socket) -> None:
    with client, suppress(OSError):
        serve(client)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
