"""The page says what the command line says, and shows what would really land."""

import json
import re
import sqlite3
import time
from contextlib import closing

from playwright.sync_api import expect

from harness import until
from harness.calculators import PYTEST
from harness.changes import FLAGS, JOIN, REVIEW, deliver, feature, inbox, on_main, on_revision, teach, with_flag
from harness.driving import add_active_feature, night
from harness.flows import FAIL, PASS, add_tasks, prepare, teach as teach_task, worktrees
from harness.serving import Server
from harness.tasks import write_section
from pressing import answer, press, saying, stands, talking

BADGES = {
    "building": "Running",
    "queued": "Landing",
    "waiting": "Asks you",
    "ready": "Ready to review",
    "stopped": "Stopped",
    "failed": "Failed",
    "landed": "Landed",
    "reverted": "Reverted",
    "rejected": "Rejected",
    "done": "Done",
}


def paths(page):
    return page.locator(".path")


def test_after_a_stopped_revision_the_diff_and_the_evidence_are_of_what_lands(page, repo):
    deliver(repo, "one")
    on_revision(repo.agents, "Add more", write={"src/more.txt": "half\n"}, shell=saying(repo, "alpha"))
    page.goto("runs/1")
    answer(page, "revise", "Send to the agent", "Add more")
    expect(paths(page)).to_contain_text(["src/more.txt"])
    expect(page.locator(".proof")).to_have_count(0)
    press(page, "Stop")
    stands(page, "Stopped")
    expect(paths(page)).to_have_text(["src/one.txt", "tests/one_test.sh"])
    expect(page.locator(".proof")).to_have_text("proven")
    page.get_by_role("link", name="With the unfinished revision").click()
    expect(paths(page)).to_have_count(3)
    assert page.locator(".proof").count() == page.get_by_role("button", name="Accept").count() == 0
    page.get_by_role("link", name="See what Accept lands").click()
    press(page, "Accept")
    stands(page, "Landed")
    assert on_main(repo) == {"one"}


def test_failing_known_and_proving_tests_are_listed_with_their_output(page, repo):
    repo.sandbox.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    repo.script("test", 'python3 -m pytest "$@"')
    repo.commit(PYTEST.files | {"tests/test_red.py": "def test_red():\n    assert 'was' == 'red'\n"})
    repo.agents.on("implement", write=PYTEST.broken_feature)
    repo.run("do", "Add sub")
    page.goto("runs/1")
    expect(page.locator("#failing-1")).to_contain_text(re.compile("test_calc.py::test_add.*assert 2 == 3", re.S))
    on_revision(repo.agents, "Mend add", write=PYTEST.feature)
    repo.ok("revise", "Mend add")
    expect(page.locator("#failing-1")).to_have_count(0)
    expect(page.locator("#known-1")).to_contain_text(re.compile("test_red.*'was' == 'red'", re.S))
    expect(page.locator("#proving-1")).to_contain_text(re.compile("test_sub.*assert ", re.S))
    repo.git("switch", "-q", "bus-dev/add-sub")
    repo.commit(PYTEST.broken_feature)
    repo.git("switch", "-q", "main")
    assert repo.run("accept").code == 1
    page.goto("runs/1")
    expect(page.locator("#failing-1")).to_contain_text(re.compile("at landing.*test_add.*assert 2 == 3", re.S))


def test_a_run_that_is_opened_later_tells_all_that_happened(page, repo):
    repo.agents.on("review", say=FAIL)
    repo.run("do", "Add a greeting")
    repo.ok("accept", "--reason", "It is meant so")
    on_revision(repo.agents, "Wave too", write=feature("wave"))
    repo.ok("revise", "Wave too")
    repo.write({"src/wave.txt": "mine\n"})
    assert repo.run("accept").code == 1
    page.goto("runs/1")
    expect(page.get_by_role("alert")).to_contain_text("src/wave.txt")
    (repo / "src/wave.txt").unlink()
    repo.ok("accept")
    repo.ok("reject", "1")
    repo.agents.on("review", say=REVIEW)
    rejected = deliver(repo, "other")["run"]
    repo.ok("reject", str(rejected))
    page.goto("runs")
    page.locator("#run-1").click()
    stands(page, "Reverted")
    told = [
        "greets nobody",
        "yes: It is meant so",
        "Wave too",
        "src/wave.txt",
        f"by {repo.git('rev-parse', 'HEAD')[:7]}",
    ]
    expect(page.locator(".timeline span")).to_contain_text(told)
    page.goto(f"runs/{rejected}")
    expect(page.locator(".timeline")).to_contain_text(re.compile(r"Rejected.*Kept.*\.patch", re.S))


def test_the_diff_follows_an_agent_and_the_board_follows_the_files(page, repo):
    edit = f"{saying(repo, 'alpha')}\necho late > late.txt\nuntil test -e {repo.sandbox.root}/end; do sleep 0.1; done"
    repo.agents.on("implement", write={"early.txt": "early\n"}, shell=edit)
    repo.ok("do", "--detach", "Edit")
    page.goto("runs/1")
    expect(paths(page)).to_have_text(["early.txt"])
    (repo.sandbox.root / "alpha").touch()
    expect(paths(page)).to_have_text(["early.txt", "late.txt"])
    page.goto("board")
    repo.ok("task", "create", "Greet in Finnish")
    expect(page.locator("#task-0001")).to_contain_text("Greet in Finnish")
    (file,) = (repo / "docs/tasks").iterdir()
    file.write_text(file.read_text().replace("Finnish", "French"))
    expect(page.locator("#task-0001")).to_contain_text("Greet in French")


def test_a_card_says_what_status_knows_of_its_task(page, repo):
    prepare(repo)
    add_active_feature(repo, "Base", "one", ("two", "one"))
    repo.agents.on("review", {"say": PASS}, {"say": FAIL})
    night(repo)
    write_section(repo, "1", "Acceptance Criteria", "- [x] It is fast too. verify: `test one`\n")
    add_tasks(repo, "three", "four")
    repo.run("task", "run", "3", "--auto", "--worktree")
    teach_task(repo.agents, "four", shell=saying(repo, "alpha"))
    repo.spawn("task", "run", "4", "--auto", "--worktree")
    page.goto("board")
    said = {1: "criteria changed", 2: "Parked.*3 failed attempts", 3: "Review failed.*greets nobody", 4: "Running.*Run"}
    for task, words in said.items():
        expect(page.locator(f"#task-000{task}")).to_contain_text(re.compile(words, re.S))
    assert page.locator(".proof.good").count() == 0
    repo.ok("task", "create", "skip:autonomous", "--feature", "F1")
    expect(page.locator("#feature-F1")).to_contain_text("Held")


def test_spend_is_unknown_where_it_is_and_agrees_with_the_report_across_midnight_and_modules(page, repo):
    module = repo.at("inner")
    module.script("test", 'test $# = 0 || test -f "src/$1.py"')
    repo.commit()
    add_tasks(module, "one")
    module.ok("task", "run", "1", "--auto", "--worktree")
    deliver(repo, "two")
    add_tasks(repo, "another")

    def change_ledger(statement, *values):
        with closing(sqlite3.connect(repo / ".git/bus-dev/ledger.sqlite")) as ledger, ledger:
            ledger.execute(statement, values)

    change_ledger("UPDATE attempts SET cost_usd = 1.25, started_at = ? - (id % 2) * 86400", time.time())
    page.goto("spend")
    page.get_by_label("Since").fill("30h")
    press(page, "Add up")
    assert repo.ok("report", "--since", "30h", "--json").json["cost"]["total"]["cost_usd"] == 2.5
    expect(page.locator(".figures dd:not(.dim)")).to_have_text(["$2.50", "$1.25", "$2.50"])
    expect(page.locator(".filter")).to_contain_text(f"Times are in {time.strftime('%Z')}")
    change_ledger("UPDATE attempts SET cost_usd = NULL")
    expect(page.locator(".figures dd:not(.dim)")).to_have_text(["unknown"] * 3)
    for address in ("spend", "./", "runs/1", "tasks/1"):
        page.goto(address)
        assert not re.search(r"\$0\.00\b", page.content()) and 'href="tasks/' not in page.content()
    assert 'href="runs/' not in page.content()


def test_each_state_has_its_badge_and_every_page_agrees_with_the_command_line(page, repo):
    old, landed, reverted, rejected, waiting, queued = (deliver(repo, name)["run"] for name in "abcdef")
    for run in (landed, reverted, old):
        repo.ok("accept", str(run))
    repo.ok("reject", str(reverted))
    repo.ok("reject", str(rejected))
    for request, move in {"Ask": "QUESTION: Which?", "Answer": "It is there."}.items():
        repo.agents.on("implement", containing=f"{request} me", say=move)
        repo.run("do", f"{request} me")
    repo.agents.on("implement", containing="Break it", write={"tests/bad_test.sh": "false\n"})
    repo.run("do", "Break it")
    repo.agents.on("implement", containing="Wait here", shell=saying(repo, "alpha"))
    stopped, _ = (repo.ok("do", "--detach", "--json", "Wait here").json["run"] for _ in range(2))
    repo.ok("stop", str(stopped))
    add_tasks(repo, "one")
    repo.commit({"tests/slow_test.sh": f"until test -e {repo.sandbox.root}/alpha; do sleep 0.1; done\n"})
    repo.spawn("accept", str(queued))
    until(lambda: repo.ok("show", str(queued), "--json").json["state"] == "queued")

    states = {run["id"]: run["state"] for run in repo.ok("runs", "--json", "--limit", "30").json if run["state"]}
    assert set(states.values()) == set(BADGES)
    page.goto("runs")
    for run, state in states.items():
        expect(page.locator(f"#run-{run} .badge")).to_have_text(BADGES[state])
    for state in BADGES:
        page.goto(f"runs?state={state}")
        listed = {int(row.get_attribute("id").removeprefix("run-")) for row in page.locator("[data-row]").all()}
        assert listed & states.keys() == {run for run in states if states[run] == state}
    page.get_by_label("State").select_option("")
    page.get_by_role("searchbox").fill("add E")
    press(page, "Search")
    expect(page.locator(".what b")).to_have_text(["Add e."])

    status, report = repo.ok("status", "--json").json, repo.ok("report", "--json").json
    page.goto("./")
    expect(page.locator("[id^=run-]")).to_have_count(len(status["inbox"]))
    for entry in status["inbox"]:
        expect(page.locator(f"#run-{entry['run']} .badge")).to_have_text(BADGES[entry["state"] or "building"])
    expect(page.get_by_role("region", name="In the queue")).to_contain_text("Add f.")
    assert waiting in [one["run"] for one in report["waiting"]]
    assert {one["run"] for one in report["landed"]} == {old, landed}
    expect(page.locator("[id^=landed-] .number")).to_have_text([f"#{old}", f"#{landed}"])
    page.goto("board")
    (task,) = repo.ok("task", "list", "--json").json
    expect(page.get_by_role("region", name="To do").locator("b")).to_have_text([task["name"]])
    page.goto("spend")
    total = report["cost"]["total"]
    expect(page.locator("#in-span")).to_contain_text(re.compile(rf"\${total['cost_usd']:.2f}.*{total['calls']} agent"))
    (repo.sandbox.root / "alpha").touch()


def test_typed_text_outlasts_a_landing_and_a_refused_revert_says_what_to_do(page, repo):
    deliver(repo, "one")
    page.goto("runs/1")
    page.locator("#revise summary").click()
    page.keyboard.insert_text("Half a thought")
    repo.ok("accept")
    stands(page, "Landed")
    expect(page.locator("#unsent")).to_have_text("You wrote: Half a thought")
    later = deliver(repo, "two", {"tests/needs_test.sh": "test -f src/one.txt\n"}, "--accept")["run"]
    answer(page, "reject", "Revert")
    expect(page.get_by_role("alert")).to_contain_text("later work needs it: take that back first")
    repo.ok("reject", str(later))
    answer(page, "reject", "Revert")
    stands(page, "Reverted")


def test_a_page_loads_while_its_worktree_is_removed(page, repo):
    release = talking(repo, "alpha")
    repo.ok("do", "--detach", "Add a greeting")
    until(lambda: "alpha" in repo.ok("logs").out)
    pointer = repo.at(worktrees(repo)[0]) / ".git"
    kept = pointer.read_text()
    pointer.write_text("gitdir: nowhere\n")
    assert page.request.get("runs/1").status == 200
    pointer.write_text(kept)
    release("alpha")
    while inbox(repo) != [(1, "delivered")]:
        assert page.request.get("runs/1").status == 200


def test_comments_on_lines_and_a_picture_go_as_one_revision_of_which_the_new_part_can_be_seen(page, repo):
    finding = {"blocking": False, "file": "src/one.txt", "line": 1, "text": "It is curt."}
    repo.agents.on("review", say=json.dumps({"result": "pass", "findings": [finding], "message": "Add one"}))
    deliver(repo, "one", {"README.md": "# Ours\n"})
    page.goto("runs/1")
    expect(page.locator("tr.add + .remark")).to_have_text(re.compile(r"Note\s+It is curt."))
    for row, text in {"tr.del": "Keep the title", "tr.add:has-text('grep')": "Test more"}.items():
        page.locator(f"{row} td").first.click()
        page.keyboard.insert_text(text)
    page.locator("#revise summary").click()
    page.keyboard.insert_text("A draft")
    page.reload()
    expect(page.locator("#revise summary")).to_contain_text("(2)")
    on_revision(repo.agents, "Test more", write=feature("more"))
    page.locator("#revise summary").click()
    page.get_by_label("Attach a picture").set_input_files(
        {"name": "my shot.png", "mimeType": "image/png", "buffer": b"x"}
    )
    press(page, "Send to the agent")
    page.get_by_role("link", name="Only what is new").click()
    expect(paths(page)).to_have_text(["src/more.txt", "tests/more_test.sh"])
    prompt = repo.agents.calls("implement")[-1].prompt
    assert "On README.md, at the removed line 1:\n> # App\nKeep the title\n\nOn tests/one_test.sh, line 1:\n" in prompt
    assert "A draft" in prompt and page.locator("#revision").input_value() == ""
    assert "my_shot.png" in prompt and page.locator(".file textarea").count() == 0


def test_a_question_is_answered_a_stack_is_accepted_at_once_and_a_conflict_is_repaired(page, repo):
    repo.commit({"src/flags.txt": FLAGS})
    repo.agents.on("implement", say="QUESTION: Which one?")
    repo.run("do", "Add something")
    on_revision(repo.agents, "The first", write=feature("one") | with_flag("one"))
    page.goto("runs/1")
    expect(page.locator(".ask")).to_contain_text("Which one?")
    answer(page, "revise", "Send to the agent", "The first")
    stands(page, "Ready to review")
    deliver(repo, "two", None, "--on", "1")
    teach(repo, "three", with_flag("three"))
    repo.ok("do", "Add three.")
    page.goto("./")
    expect(page.locator("#run-2")).to_contain_text("builds on run 1")
    for run in (1, 2):
        page.get_by_label(f"Tick run {run}").check()
    press(page, "Accept those that are ticked")
    expect(page.locator("#outcome")).to_contain_text("run 2: landed")
    repo.agents.on("resolve", shell=JOIN)
    page.locator("#run-3").click()
    stands(page, "Conflicts")
    press(page, "Have it repaired")
    page.get_by_role("link", name="The repair alone").click()
    expect(paths(page)).to_have_text(["src/flags.txt"])
    assert on_main(repo) == {"one", "two"}


def test_columns_are_paged_alone_documents_are_rendered_and_back_and_a_restart_lose_nothing(page, repo, browser):
    add_tasks(repo, *(f"n{number}" for number in range(21)))
    repo.ok("task", "create", "Later")
    repo.ok("feature", "create", "Greetings")
    write_section(repo, "F1", "Goal", "Be **kind**. <b id=owned>x</b> [a](javascript:1) ![b](/b) &#x202e;\n", "feature")
    page.goto("board")
    page.get_by_role("region", name="To do").get_by_role("link", name="Next").click()
    expect(page.locator(".lanes b")).to_have_text(["Later", "Build n20"])
    page.keyboard.press("j")
    page.keyboard.press("j")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.go_back()
    expect(page.locator("#task-0022")).to_be_focused()
    (file,) = (repo / "docs/features").iterdir()
    file.write_text(file.read_text() + "\n## Extra\n\nA word of my own.\n")
    page.goto("features/F1")
    expect(page.locator(".words")).to_contain_text("A word of my own.")
    expect(page.locator(".markdown strong")).to_have_text("kind")
    assert page.locator("#owned, main img, [href^=javascript]").count() == 0 and "\u202e" not in page.content()
    with page.expect_response("**/theme"):
        page.keyboard.press("t")
    with browser.new_context(color_scheme="light") as elsewhere:
        again = elsewhere.new_page()
        again.goto(Server(repo).url)
        expect(again.locator("body")).to_have_css("background-color", "rgb(16, 17, 22)")


def test_a_stack_is_accepted_from_its_top_and_a_failed_revision_stays_with_its_own_diff(page, repo):
    deliver(repo, "one")
    on_revision(repo.agents, "Break it", write={"tests/bad_test.sh": "false\n"})
    assert repo.run("revise", "Break it").code == 1
    page.goto("runs/1")
    assert (page.locator("#failing-1").count(), page.locator(".proof").count()) == (0, 1)
    page.get_by_role("link", name="With the unfinished revision").click()
    expect(page.locator("#failing-1")).to_contain_text("bad_test")
    deliver(repo, "two")
    deliver(repo, "three", None, "--on", "2")
    page.goto("runs/3")
    press(page, "Accept with run 2")
    expect(page.locator("#outcome")).to_contain_text("run 3: landed")
    assert on_main(repo) == {"two", "three"}
