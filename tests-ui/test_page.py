"""The page as a person uses it, in Chromium, with stub agents."""

import json
import re

from playwright.sync_api import expect

from harness import until
from harness.changes import branches, feature, inbox, on_revision
from harness.serving import HOSTILE, Server, at_the_first_of_two_gates, flows, states
from pressing import answer, press, stands, talking

FAILED_REVIEW = json.dumps({"result": "fail", "findings": "- Blocking: it is rude.", "message": "Add a greeting"})


def test_a_change_is_started_read_revised_accepted_and_reverted(page, repo):
    expect(page.locator(".empty")).to_contain_text("Say above what should change")
    page.get_by_label("What should change?").fill("Add a greeting")
    press(page, "Start")
    stands(page, "Ready to review")
    expect(page.locator(".words")).to_contain_text(
        re.compile("I added the greeting.*proven.*Nothing is blocking", re.S)
    )
    expect(page.locator(".path")).to_have_text(["src/greeting.txt", "tests/greeting_test.sh"])
    expect(page.locator(".states li > :first-child")).to_contain_text(["implement", "check", "review", "commit"])

    on_revision(repo.agents, "Wave too", write={"src/wave.py": "def wave():\n    return 1\n"})
    answer(page, "revise", "Send to the agent", "Wave too")
    expect(page.locator(".file", has_text="src/wave.py").locator(".k")).to_have_text(["def", "return"])
    stands(page, "Ready to review")
    assert not (repo / "src/wave.py").exists()

    press(page, "Accept")
    expect(page.locator("#outcome")).to_contain_text("Landed on main: 2 commits, proven")
    assert ((repo / "src/wave.py").exists(), branches(repo)) == (True, [])
    expect(page.locator(".path")).to_have_count(3)

    answer(page, "reject", "Revert")
    stands(page, "Reverted")
    assert not (repo / "src/wave.py").exists()


def test_output_is_live_across_a_reload_and_a_restart_of_the_server(page, repo, server):
    release = talking(repo, "alpha", "beta", "gamma")
    said = page.locator(".log .said span")
    page.get_by_label("What should change?").fill("Add a greeting")
    page.get_by_label("Land it if everything passes").check()
    press(page, "Start")
    expect(said).to_have_text(["alpha"])
    page.reload()
    release("alpha")
    expect(said).to_have_text(["alpha", "beta"])

    server.process.kill()
    expect(page.locator("#offline")).to_be_visible()
    release("beta")
    until(lambda: "gamma" in repo.ok("logs").out)
    again = Server(repo, server.port)
    assert page.request.get(server.url).status == 403
    page.context.new_page().goto(again.url)
    expect(said).to_have_text(["alpha", "beta", "gamma"])
    expect(page.locator("#offline")).to_be_hidden()
    release("gamma")
    stands(page, "Landed")
    assert repo.agents.steps() == ["implement", "review"]
    page.reload()
    stands(page, "Landed")


def test_a_live_run_is_stopped_continued_after_the_server_has_gone_and_rejected(page, repo, server):
    release = talking(repo, "alpha")
    page.get_by_label("What should change?").fill("Half a thought")
    repo.ok("do", "--detach", "Add a greeting")
    row = page.get_by_role("region", name="Running").get_by_role("link", name="Add a greeting")
    expect(row).to_contain_text("now at implement")
    expect(page.get_by_label("What should change?")).to_have_value("Half a thought")
    row.click()
    expect(page.locator(".log")).to_contain_text("alpha")
    press(page, "Stop")
    stands(page, "Stopped")
    expect(page.locator(".path")).to_have_text(["src/greeting.txt", "tests/greeting_test.sh"])
    assert (inbox(repo), server.process.poll()) == ([(1, "stopped")], None)

    press(page, "Continue")
    stands(page, "Running")
    server.process.terminate()
    server.process.wait()
    release("alpha")
    until(lambda: inbox(repo) == [(1, "delivered")])
    page.goto(Server(repo, server.port).url)
    page.get_by_role("link", name="Ready to review").click()
    answer(page, "reject", "Reject")
    expect(page.locator("#outcome")).to_contain_text("brings its changes back")
    assert (branches(repo), inbox(repo)) == ([], [])


def test_a_failed_review_is_overruled_with_a_reason_and_a_refusal_is_explained(page, repo):
    repo.agents.on("review", say=FAILED_REVIEW)
    repo.run("do", "Add a greeting")
    page.get_by_role("link", name="Review failed").click()
    expect(page.locator(".words")).to_contain_text("it is rude")
    answer(page, "accept", "Accept", "--rude is the point")
    stands(page, "Ready to review")
    assert "--rude is the point" in " ".join(flows(repo)[0].notes)

    repo.write({"src/greeting.txt": "mine\n"})
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("src/greeting.txt")
    assert (repo.read("src/greeting.txt"), inbox(repo)) == ("mine\n", [(1, "delivered")])


def test_a_folded_file_stays_folded_while_the_run_goes_on(page, repo):
    release = talking(repo, "alpha")
    repo.ok("do", "--detach", "Add a greeting")
    page.goto("runs/1")
    expect(page.locator(".log")).to_contain_text("alpha")
    page.reload()
    page.locator(".file summary").first.click()
    release("alpha")
    stands(page, "Ready to review")
    expect(page.locator(".file[open] .path")).to_have_text(["tests/greeting_test.sh"])
    press(page, "Fold all")
    expect(page.locator(".file[open]")).to_have_count(0)


def test_a_stale_button_changes_nothing_even_at_a_gate_that_asks_the_same(page, repo):
    at_the_first_of_two_gates(repo)
    page.route("**/events?*", lambda route: route.abort())
    page.goto("runs/1")
    repo.run("accept", "1")
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("has moved on since you looked, so nothing was changed")
    assert (states(repo), (repo / "marked").exists()) == (["second"], False)
    press(page, "Accept")
    until((repo / "marked").exists)


def test_markup_and_escapes_show_as_text(page, repo):
    files = {**feature("greeting"), "<i id=owned>\x1b[1m.html": f"{HOSTILE}\n", "plain": f"{HOSTILE}\n"}
    review = json.dumps({"result": "pass", "findings": HOSTILE, "message": "Add a greeting"})
    repo.agents.on("implement", write=files, say=HOSTILE)
    repo.agents.on("review", say=review)
    markup = HOSTILE.partition("\x1b")[0]
    repo.ok("do", "--detach", HOSTILE)
    page.goto("runs/1")
    stands(page, "Ready to review")
    repo.ok("task", "create", markup)

    def is_text(*selectors):
        for selector in selectors:
            expect(page.locator(selector).first).to_contain_text(markup)
        assert page.locator("#owned, main img").count() == 0 and page.title() != "owned"
        assert "\x1b" not in page.content()

    for _ in ("as it came", "as it is drawn anew"):
        is_text("h1", ".words", ".log", ".file")
        expect(page.locator(".add td:last-child").nth(0)).to_have_text(f"{markup}␛[31mred␛]0;t␇")
        expect(page.locator(".add td:last-child").nth(1)).to_have_text(f"{markup}␛[31mred␛]0;t␇")
        expect(page.locator(".path").first).to_have_text("<i id=owned>␛[1m.html")
        page.reload()
    for address in ("/", "/runs", "/board", "/tasks/1"):
        page.goto(f".{address}")
        is_text("main")


def test_every_page_by_keyboard_in_the_dark_and_at_phone_width(page, repo):
    for key, advice in {"2": "No runs yet", "3": "bus-dev task create", "4": "Nothing spent"}.items():
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator(".empty")).to_contain_text(advice)
    repo.ok("feature", "create", "Greetings")
    repo.ok("task", "create", "Greet in Finnish", "--feature", "F1")
    repo.ok("task", "create", "Tidy up")
    repo.commit()
    long = "".join(f"word_{number} = '{'x' * (200 if number == 1 else 1)}'\n" for number in range(200))
    repo.agents.on("implement", write={**feature("greeting"), "a.py": long})

    def keys(*names):
        for name in names[:-1]:
            page.keyboard.press(name)
        with page.expect_navigation():
            page.keyboard.press(names[-1])

    keys("1")
    keys("n", *"Greet", "Control+Enter")
    stands(page, "Ready to review")
    rows = page.locator(".file").first.locator(".add")
    expect(rows).to_have_count(149)
    page.get_by_role("link", name="51 more lines").press("Enter")
    expect(rows).to_have_count(200)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(rows.first).to_be_hidden()
    expect(page.locator(".file").last.locator(".add")).to_contain_text("grep -q hello")

    keys("3")
    expect(page.get_by_role("region", name="Backlog").get_by_role("link")).to_have_count(2)
    keys("j", "Enter")
    expect(page.get_by_role("region", name="Backlog").locator("b")).to_have_text(["Greet in Finnish"])
    keys("j", "j", "Enter")
    expect(page.locator("h1")).to_have_text("Greet in Finnish")
    keys("4")
    spent = repo.ok("status", "--json").json["spend_today"]
    expect(page.get_by_role("table", name="By executor")).to_contain_text(f"{spent['tokens']:,}")
    expect(page.locator(".chart rect")).to_contain_text([f"${spent['cost_usd']:.4f}"])

    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 249)")
    with page.expect_response("**/theme"):
        page.keyboard.press("t")
    page.set_viewport_size({"width": 320, "height": 700})
    for address in ("/", "/runs", "/runs/1", "/board", "/tasks/1", "/features/F1", "/spend"):
        page.goto(f".{address}")
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 17, 22)")
        assert page.evaluate("document.documentElement.scrollWidth") == 320, address
