import http.server
import os
import socketserver
import subprocess
import threading

import pytest

from busdev_sandbox import confined, unavailable

ENV = {"PATH": os.environ["PATH"], "LC_ALL": "C"}


class Confined:
    def __init__(self, cwd):
        self.cwd, self.env = cwd, ENV

    def __call__(self, policy, *argv, **env):
        self.launcher = confined(policy, ENV | env)
        with self.launcher.launch(argv, cwd=self.cwd, env=ENV | env) as launch:
            done = subprocess.run(launch.argv, env=launch.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.code, output = done.returncode, done.stdout.decode()
        self.refusals = self.launcher.refusals(output)
        return output


@pytest.fixture
def run(tmp_path):
    """Runs a command confined, in the folder `work`, and gives its output."""
    if problem := unavailable(ENV):
        pytest.skip(f"the sandbox: {problem}")
    (tmp_path / "work").mkdir()
    return Confined(tmp_path / "work")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"hello"
        self.server.seen.append((self.requestline, self.headers.get("Proxy-Authorization")))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.seen.append((self.requestline, self.headers.get("Proxy-Authorization")))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.handle_one_request()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Starts a web server on loopback. Programs inside ask the proxy for any address but 127.0.0.1."""
    servers = []

    def start(host="127.0.0.2"):
        server = socketserver.ThreadingTCPServer((host, 0), Handler)
        server.port, server.seen = server.server_address[1], []
        server.address = f"{host}:{server.port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
