"""Bubblewrap for a test's PATH, which otherwise has none, and a web server on loopback to aim at."""

import http.server
import os
import shlex
import shutil
import socketserver
import threading
from contextlib import contextmanager

import pytest

from busdev_sandbox import unavailable
from harness.agents import STUB
from harness.stub_agent import STREAMS

# The stubs read their script, and record their calls, in a folder that no policy knows of.
_WITH_FOLDER = """#!/bin/bash
words=()
while [ $# != 0 ] && [ "$1" != --chdir ]; do words+=("$1"); shift; done
[ $# = 0 ] || words+=(--bind {folder} {folder})
exec {bwrap} "${{words[@]}}" "$@"
"""


def allow_confining(sandbox, *, stubs=True):
    """Skips the test where there can be no sandbox."""
    if problem := unavailable(os.environ):
        pytest.skip(f"the sandbox: {problem}")
    bwrap = sandbox.bin / "bwrap"
    bwrap.unlink(missing_ok=True)
    if not stubs:
        bwrap.symlink_to(shutil.which("bwrap"))
    else:
        bwrap.write_text(
            _WITH_FOLDER.format(folder=shlex.quote(str(sandbox.agents.folder)), bwrap=shutil.which("bwrap"))
        )
        bwrap.chmod(0o755)
        # What PATH leads to stays visible.
        (sandbox.bin / "stub").symlink_to(STUB)
        (sandbox.bin / "recording").symlink_to(f"{STREAMS}/claude-text.txt")


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if self.path in self.server.files else 404)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def web_server(host="127.0.0.2"):
    """Inside, 127.0.0.1 needs a forwarded port, and any other address goes through the proxy."""
    with socketserver.ThreadingTCPServer((host, 0), _Handler) as server:
        server.port, server.seen, server.files = server.server_address[1], [], {"/": b"hello"}
        server.address = f"{host}:{server.port}"
        server.url = f"http://{server.address}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(server):
    """A shell command."""
    return f"""python3 -c 'import urllib.request as u; u.urlopen("{server.url}")'"""
