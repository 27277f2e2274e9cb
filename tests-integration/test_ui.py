"""The page's server, without a browser: its guards, its limits and stale answers."""

import re
import signal
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

from harness import until
from harness.changes import branches, feature, inbox, ready
from harness.driving import add_active_feature, night
from harness.flows import FAIL, PASS, prepare
from harness.serving import Server, at_the_first_of_two_gates, states


@pytest.fixture
def server(repo):
    return Server(repo)


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, headers={"Origin": server.origin}, trust_env=False, timeout=120) as client:
        yield client


def stamp(repo):
    return repo.ok("status", "--json").json["inbox"][0]["stamp"]


def test_a_request_needs_the_token_our_host_and_our_origin(repo, agents, server):
    def status(method, path, **headers):
        url, form = server.origin + path, {"text": "Add a greeting"} if method == "POST" else None
        return httpx.request(method, url, headers=headers, data=form, trust_env=False).status_code

    ready(repo)
    base = f"/{server.token}"
    other_port = f"127.0.0.1:{server.port + 1}"
    assert status("GET", f"{base}/") == status("GET", f"{base}/static/page.css") == 200
    assert status("GET", f"{base}/", Host=f"localhost:{server.port}") == 200
    for method, path in [("GET", "/"), ("GET", "/events"), ("GET", "/static/page.css"), ("POST", "/do")]:
        for wrong in ("", "/wr%C3%B6ng", base[:-1], f"{base}x"):
            assert status(method, wrong + path, Origin=server.origin) == 403
        for host in ("example.test", f"example.test:{server.port}", other_port):
            assert status(method, base + path, Host=host, Origin=f"http://{host}") == 403
        for origin in ("http://example.test", "null", f"http://{other_port}"):
            assert status(method, base + path, Origin=origin) == 403
    assert status("POST", f"{base}/do") == 403
    assert (agents.calls(), repo.ok("runs", "--json").json) == ([], [])


def test_it_listens_on_loopback_and_sets_no_cookie(server):
    listening = [one.laddr.ip for one in psutil.Process(server.process.pid).net_connections() if one.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    response = httpx.get(server.url.removesuffix("/"), trust_env=False, follow_redirects=True)
    assert response.status_code == 200 and "set-cookie" not in response.headers
    assert "default-src 'self'" in response.headers["content-security-policy"]
    server.process.send_signal(signal.SIGINT)
    assert (server.process.wait(), server.process.stderr.read()) == (130, "")


def test_the_browsers_command_line_opens_the_page_only_once(sandbox, repo):
    repo.at("..").write({"browser.sh": f'#!/bin/sh\ncd {sandbox.root}; echo "$1" > new; mv new given\n'})
    url = repo.spawn("ui", env={"BROWSER": str(sandbox.root / "browser.sh")}).stdout.readline().strip()
    until((sandbox.root / "given").exists)
    given = repo.read("../given").strip()
    first, second = (httpx.get(given, trust_env=False, follow_redirects=True) for _ in range(2))
    assert (first.status_code, str(first.url), second.status_code) == (200, url, 403)


def test_a_port_that_is_taken_is_named(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = repo.run("ui", "--no-open", "--port", str(port := taken.getsockname()[1]))
    assert result.code == 1 and f"cannot listen on port {port}" in result.err


def test_bad_input_gets_a_reason_and_starts_nothing(repo, agents, client):
    ready(repo)
    for path, reason in {
        "/runs/7": "no run 7",
        "/runs/" + "9" * 30: "has to be a number",
        "/runs?before=x": "has to be a number",
        "/tasks/12": "no task",
        "/board?feature=F9": "no feature",
        "/nothing": "no such page",
    }.items():
        response = client.get(path)
        assert response.is_client_error and reason in response.text, path
    for text, reason in {
        " ": "is empty",
        "a\0b": "NUL",
        "x" * 32_001: "over the limit",
        "x" * 300_000: "over the",
    }.items():
        response = client.post("/do", data={"text": text})
        assert response.is_client_error and reason in response.text
    assert (agents.calls(), inbox(repo)) == ([], [])


@pytest.mark.parametrize("answer", [["accept"], ["reject"], ["revise", "Otherwise"], ["stop"]])
def test_an_answer_with_the_stamp_of_an_earlier_gate_changes_nothing(repo, answer):
    at_the_first_of_two_gates(repo)
    first = stamp(repo)
    assert repo.run("accept", "1", "--stamp", first).code == 3
    result = repo.run(answer[0], "1", *answer[1:], "--stamp", first)
    assert result.code == 1 and "has moved on" in result.err
    assert (states(repo), inbox(repo)) == (["second"], [(1, "waiting")])


def test_two_clicks_at_once_pass_one_gate(repo, client):
    at_the_first_of_two_gates(repo)
    form = {"stamp": stamp(repo)}
    answers = [client.post("/runs/1/accept", data=form) for _ in range(2)]
    until(
        lambda: len(list((repo / ".git/bus-dev/runs/1").glob("actions/*/code"))) == sum(a.is_redirect for a in answers)
    )
    assert (states(repo), (repo / "marked").exists()) == (["second"], False)
    assert client.post("/runs/1/accept").status_code == 409


def test_a_commit_added_to_the_branch_is_shown_and_outdates_the_button(repo, client):
    ready(repo).ok("do", "Add a greeting")
    seen = stamp(repo)
    repo.git("switch", "-q", "bus-dev/add-a-greeting")
    repo.commit({"by-hand.txt": "mine\n"})
    repo.git("switch", "-q", "main")
    response = client.post("/runs/1/accept", data={"stamp": seen})
    assert response.status_code == 409 and "by-hand.txt" in response.text
    assert branches(repo) == ["bus-dev/add-a-greeting"]


def test_a_large_change_is_paged_and_what_is_left_out_is_said(repo, agents, client):
    many = {f"many/{number:02}.txt": f"file {number}\n" for number in range(60)}
    big = {"a/huge.txt": "0123456789\n" * 100_000, "a/logo.png": "\0PNG"}
    ready(repo)
    agents.on("implement", shell="mkdir a; seq 400 > a/count.txt; mv README.md a/moved.md", write=feature("greeting"))
    repo.ok("do", "Add a greeting")
    repo.git("switch", "-q", "bus-dev/add-a-greeting")
    repo.commit(many | big)
    repo.git("switch", "-q", "main")

    page = client.get("/runs/1").text
    for part in ("Files 1 to 50 of 66", "this file has 1.1 MB", "251 more lines", "README.md → a/moved.md"):
        assert part in page
    assert "many/59.txt" not in page and "many/59.txt" in client.get("/runs/1?files=50").text
    assert "A binary file" in client.get(f"/runs/1/files/{b'a/logo.png'.hex()}").text
    last = client.get(f"/runs/1/files/{b'a/count.txt'.hex()}?from=300").text
    assert re.findall(r"<td>(\d+)</td></tr>", last) == [str(number) for number in range(300, 401)]
    assert client.get(f"/runs/1/files/{b'src/app.py'.hex()}").status_code == 400


def test_the_morning_after_shows_work_on_branches_and_what_was_parked_and_why(repo, agents, client):
    prepare(repo, {".bus/dev.yml": "deliver: branch\n"})
    add_active_feature(repo, "Base", "one", ("two", "one"))
    agents.on("review", {"say": PASS}, {"say": FAIL})
    night(repo)

    assert re.search("What stops the driver.*0002 is parked after 3 failed attempts", client.get("/").text, re.S)
    assert "1 of 2 tasks done" in client.get("/board").text
    assert repo.ok("status", "--json").json["tasks"] == {"done": 1, "todo": 1}
    assert "proven" in client.get("/tasks/1").text and "proven" not in client.get("/tasks/2").text
    paths = re.findall('class="path">(.*?)<', client.get("/runs/1").text)
    assert paths == ["src/one.py", "docs/tasks/0001_build-one.md"]
    failed = client.get("/runs/4").text
    assert re.search('notice bad"><p>Review failed.*greets nobody', failed) and "run-4.patch" in failed


def test_no_other_command_loads_the_server(repo):
    code = (
        "import sys; from busdev_cli.command_table import COMMANDS, load; [load(name) for name in COMMANDS]\n"
        "print(sorted({'busdev_web', 'starlette', 'uvicorn', 'jinja2'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
