"""`tools/demo --ui`."""

from playwright.sync_api import expect

from busdev_runner.ledger.ledger import Ledger
from support.screenshots import demo_page


def test_it_serves_a_night_of_work_and_leaves_nothing_running(browser, tmp_path):
    with demo_page(tmp_path / "demo") as url, browser.new_context() as context:
        page = context.new_page()
        page.goto(url, timeout=90_000)
        kinds = ["Running", "Ready to review", "Review failed", "Failed", "Landed", "Landed"]
        expect(page.locator(".badge")).to_have_text(kinds)
    assert Ledger(tmp_path / "demo/greeter/.git/bus-dev").runs(status="running") == []
