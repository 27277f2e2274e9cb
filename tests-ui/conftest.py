import pytest
from playwright.sync_api import expect

from harness import Sandbox
from harness.changes import ready
from harness.sandbox import link_tools
from harness.serving import Server
from support.browser import chromium

# Only a broken test waits this long.
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def repo(tmp_path, tmp_path_factory):
    sandbox = Sandbox(tmp_path, link_tools(tmp_path_factory.mktemp("tools")))
    repo = ready(sandbox.repo())
    yield repo
    for entry in repo.ok("status", "--json").json["inbox"]:
        if entry["status"] == "running":
            repo.run("stop", str(entry["run"]))
    sandbox.close()


@pytest.fixture
def server(repo):
    return Server(repo)


@pytest.fixture
def page(browser, server):
    """The inbox. A script's error, a breach of the content policy or a request to anywhere else fails the test."""
    faults = []
    with browser.new_context(base_url=server.url, color_scheme="light") as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith(server.origin) or faults.append(request.url))
        page = context.new_page()
        page.goto(server.url)
        yield page
    assert faults == []
