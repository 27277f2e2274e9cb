import sys
from pathlib import Path

import pytest

from busdev_sandbox import Policy, Refusal, SandboxError, confined, host_rule

CLIENT = """
import http.client, os, socket, sys, time, urllib.request
proxy = os.environ["HTTPS_PROXY"].removeprefix("http://")
def get(address, data=None):
    return urllib.request.urlopen(f"http://{address}/a?b", data).read()
def tunnel(address):
    connection = http.client.HTTPConnection(proxy)
    connection.set_tunnel(address)
    connection.request("GET", "/a?b")
    return connection.getresponse().read()
def direct(address):
    host, port = address.split(":")
    socket.create_connection((host, int(port)))
def send(data):
    connection = socket.create_connection(("127.0.0.1", int(proxy.partition(":")[2])))
    connection.sendall(data)
    return connection.recv(12)
for call in sys.argv[1:]:
    try:
        print(eval(call))
    except OSError as error:
        print(call, error)
"""


@pytest.fixture
def client(run):
    def start(*calls, env=None, **policy):
        python = Path(sys.executable).resolve()
        return run(Policy(read=[run.cwd], **policy), python, "-c", CLIENT, *calls, **env or {}).splitlines()

    return start


@pytest.mark.parametrize("way", ["get", "tunnel"])
def test_a_listed_host_is_reached_and_another_is_refused(run, client, serve, way):
    listed, other = serve(), serve()
    first, second = client(f"{way}({listed.address!r})", f"{way}({other.address!r})", hosts=[listed.address])
    assert (first, listed.seen) == ("b'hello'", [("GET /a?b HTTP/1.1", None)])
    assert "403" in second and other.seen == []
    assert run.refusals == [Refusal("host", other.address)]


def test_a_large_body_passes_both_ways(client, serve):
    server = serve()
    call = f"get({server.address!r}, data := bytes(range(256)) * 20000) == data"
    assert client(call, more_hosts=lambda: [server.address]) == ["True"]


def test_there_is_no_way_round_the_proxy(client, serve):
    server = serve()
    assert "refused" in client(f"direct({server.address!r})", hosts=[server.address])[0]


def test_only_a_forwarded_port_of_this_machine_is_reached(run, client, serve):
    port, url, other = (serve("127.0.0.1") for _ in range(3))
    calls = (f"get({each.address!r})" for each in (port, url, other))
    assert client(*calls, ports=[port.port], hosts=[f"http://localhost:{url.port}/v1"])[:2] == ["b'hello'"] * 2
    assert (other.seen, run.refusals) == ([], [Refusal("port", str(other.port))])


def test_a_pattern_does_not_lead_to_this_machine(run, client, serve):
    server = serve("127.0.0.1")
    answers = client(f"tunnel('localhost:{server.port}')", f"tunnel({server.address!r})", hosts=["*"])
    assert ["403" in answer for answer in answers] == [True, True] and server.seen == []


def test_the_users_proxy_is_used_for_listed_hosts_only(client, serve):
    upstream, behind, near, other = serve("127.0.0.1"), serve(), serve("127.0.0.3"), serve()
    url = f"http://me:p%40ss@{upstream.address}"
    calls = [f"{way}({each.address!r})" for each in (behind, near, other) for way in ("get", "tunnel")]
    env = {"HTTPS_PROXY": url, "http_proxy": url, "NO_PROXY": "127.0.0.3"}
    assert client(*calls, hosts=[behind.address, near.address], env=env)[:4] == ["b'hello'"] * 4
    login = "Basic bWU6cEBzcw=="
    assert upstream.seen[:2] == [
        (f"GET http://{behind.address}/a?b HTTP/1.1", login),
        (
            f"CONNECT {behind.address} HTTP/1.0"
            if sys.version_info < (3, 12)
            else f"CONNECT {behind.address} HTTP/1.1",
            login,
        ),
    ]
    assert (len(upstream.seen), behind.seen, len(near.seen), other.seen) == (3, [], 2, [])


def test_what_is_no_proxy_request_gets_an_error(run, client):
    requests = (b"GET / HTTP/1.1", b"nonsense", b"CONNECT *:1 HTTP/1.1", b"CONNECT a\x1b[2J:1 HTTP/1.1")
    assert client(*(f"send({each + bytes([13, 10] * 2)!r})" for each in requests)) == ["b'HTTP/1.1 400'"] * 4
    assert run.refusals == []


def test_a_host_that_is_retried_is_told_from_a_side_request(run, client, serve, monkeypatch):
    monkeypatch.setattr("busdev_sandbox.proxy.RETRY_SECONDS", 0.05)
    side, needed = serve(), serve()
    client(f"get({side.address!r})", f"get({needed.address!r})", "time.sleep(0.1)", f"get({needed.address!r})")
    assert run.launcher.stuck_on() == [needed.address]


def test_a_port_that_cannot_be_forwarded_is_refused(run):
    with pytest.raises(SandboxError, match="port 80 cannot"):
        confined(Policy(ports=[80]), run.env)


@pytest.mark.parametrize(
    ("rule", "host", "port", "allowed"),
    [
        (" Example.COM. ", "example.com", 443, True),
        ("example.com", "example.com", 22, False),
        ("example.com", "a.example.com", 443, False),
        ("*.example.com", "a.b.example.com", 443, True),
        ("*.example.com", "badexample.com", 443, False),
        ("sparse+https://me:pw@example.com:8443/index/", "example.com", 8443, True),
        ("[::1]:8000", "::1", 8000, True),
        ("*", "example.com", 22, True),
    ],
)
def test_what_a_rule_allows(rule, host, port, allowed):
    assert host_rule(rule).allows(host, port) == allowed


@pytest.mark.parametrize("text", ["", "a b", "a.com,b.com", "a*.com", "a.com:0", "a.com:70000", "a.com/path"])
def test_what_is_no_host_is_refused(text):
    with pytest.raises(SandboxError, match="is not a host"):
        host_rule(text)


def test_the_hosts_and_ports_that_were_let_through_are_told(run, client, serve):
    used, unused, refused, local = serve(), serve(), serve(), serve("127.0.0.1")
    calls = [f"get('{server.address}')" for server in (used, refused, local)]
    client(*calls, hosts=[used.address, unused.address, local.address])
    assert run.launcher.reached() == [used.address, f"localhost:{local.port}"]
