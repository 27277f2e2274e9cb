"""What another server on loopback learns from the browser that shows the page."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

# All that its own scripts can see, sent back to it.
TELLING = b"""<script>
fetch("/told", {method: "POST", body: JSON.stringify([
  document.cookie, document.referrer, {...localStorage}, {...sessionStorage}, window.name, Boolean(window.opener)
])}).then(() => (document.title = "told"));
</script>"""


@pytest.fixture
def neighbour():
    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            listener.requests.append((self.path, dict(self.headers), body))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(TELLING)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as listener:
        listener.requests = []
        listener.url = f"http://127.0.0.1:{listener.server_port}/"
        threading.Thread(target=listener.serve_forever).start()
        yield listener
        listener.shutdown()


def test_another_port_is_sent_nothing_that_opens_the_page(browser, server, neighbour):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url)
        page.get_by_role("link", name="Runs", exact=True).click()
        expect(page.locator("h1")).to_have_text("Runs")

        with context.expect_page() as opened:
            page.evaluate("address => { window.open(address) }", neighbour.url)
        expect(opened.value).to_have_title("told")
        page.evaluate("address => { location.href = address }", neighbour.url + "runs")
        expect(page).to_have_title("told")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Runs")

    assert [body for path, _, body in neighbour.requests if path == "/told"] == ['["","",{},{},"",false]'] * 2
    assert server.token not in str(neighbour.requests)
    for _, headers, _ in neighbour.requests:
        sent = {name: value for name, value in headers.items() if name not in ("Host", "Origin", "Content-Length")}
        for path in ("/", "/events", "/static/page.css"):
            assert httpx.get(server.origin + path, headers=sent, trust_env=False).status_code == 403


def test_reload_a_new_tab_and_the_skip_link_keep_the_page(page):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Spend", exact=True).click(modifiers=["Control"])
    tab = opened.value
    expect(tab.locator("h1")).to_have_text("Spend")
    tab.reload()
    tab.get_by_role("link", name="Skip to the content").press("Enter")
    tab.wait_for_url("**/spend#main")
    expect(tab.locator("h1")).to_have_text("Spend")
