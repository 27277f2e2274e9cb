"""Stop, Continue and Revise from the page, with a real CLI in the sandbox."""

from playwright.sync_api import expect

from harness import until
from harness.changes import REVIEW, TEST_SCRIPT
from harness.serving import Server
from pressing import answer, press, stands
from support.browser import chromium

PATIENCE_MS = 180_000


def test_a_run_is_stopped_continued_and_revised_and_its_usage_reaches_spend(sandbox, repo, model, runtime):
    expect.set_options(timeout=PATIENCE_MS)
    repo.script("test", TEST_SCRIPT)
    repo.commit({"tests/a_test.sh": "true\n", ".bus/dev.yml": "sandbox: require\n"})
    model.on("implement", {"shell": "echo half > half.txt; sleep 100"})
    model.on("review", {"text": REVIEW})
    server = Server(repo)
    with chromium() as browser:
        page = browser.new_page(base_url=server.url)
        page.set_default_timeout(PATIENCE_MS)
        page.goto("./")
        page.get_by_label("What should change?").fill("Write two files")
        press(page, "Start")
        expect(page.locator(".path")).to_have_text(["half.txt"])
        press(page, "Stop")
        stands(page, "Stopped")

        model.on("implement", {"shell": "echo whole > whole.txt"}, {"text": "Both are there."})
        press(page, "Continue")
        stands(page, "Ready to review")
        expect(page.locator(".path")).to_have_text(["half.txt", "whole.txt"])

        model.on("implement", {"shell": "echo more > more.txt"}, {"text": "Now there are three."})
        answer(page, "revise", "Send to the agent", "Add a third")
        page.get_by_role("link", name="Only what is new").click()
        expect(page.locator(".path")).to_have_text(["more.txt"])
        assert all(text in model.last("implement") for text in ("Write two files", "Add a third"))

        until(lambda: repo.ok("runs", "show", "1", "--json").json["status"] == "ok")
        total = repo.ok("report", "--json").json["cost"]["total"]
        page.goto("spend")
        expect(page.get_by_role("table", name="By executor")).to_contain_text(f"{total['tokens']:,}")
        expect(page.locator("#in-span")).to_contain_text("unknown" if total["cost_usd"] is None else "$")
    assert total["calls"] == 5 and total["tokens"] > 0 and repo.ok("runs", "show", "1", "--json").json["confined"]
