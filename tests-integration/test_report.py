"""`report`."""

import pytest

from harness.driving import Later, add_active_feature, tick
from harness.flows import prepare, teach


def test_it_shows_what_landed_and_what_needs_a_person_in_each_format(sandbox, agents):
    repo = prepare(sandbox.repo())
    add_active_feature(repo, "A <img> [link](x)", "one")
    add_active_feature(repo, "Other", "two")
    agents.on("implement", containing='name: "Build one"', write={"src/one.py": "import os  # noqa\n"})
    teach(agents, "two")
    tick(repo)
    tick(repo)

    data = repo.ok("report", "--json").json
    (landed,), (needed,) = data["landed"], data["needs_person"]
    assert landed["commits"] == [{"id": repo.git("rev-parse", "HEAD"), "subject": "Build two"}]
    assert (landed["evidence"], landed["tasks"], needed["run"]) == ("proven", ["0002"], 1)
    cost = data["cost"]
    assert [(one["feature"], one["calls"]) for one in cost["by_feature"]] == [("F1", 2), ("F2", 2)]
    assert [(one["task"], one["calls"]) for one in cost["by_task"]] == [("0002", 2)]
    assert cost["by_executor"][0]["cost_usd"] == pytest.approx(sum(one["cost_usd"] for one in cost["by_feature"]))

    text = repo.ok("report").out
    assert all(
        part in text for part in ("1 landed (1 task), 1 for you", "PARTIAL", "bus-dev accept 1", "F1 A <img> [link](x)")
    )
    assert r"F1 A \<img\> \[link\](x)" in repo.ok("report", "--format", "markdown").out

    later = repo.ok("report", "--since", "1h", "--json", clock=Later(hours=2)).json
    assert (later["landed"], later["cost"]["total"]["calls"], later["needs_person"]) == ([], 0, [needed])


def test_each_gives_a_report_for_every_module(repo):
    for name in ("api", "web"):
        repo.add_submodule(name, {"Makefile": "all:\n"})
    modules = repo.ok("each", "report", "--since", "7d", "--json").json["modules"]
    assert [one["output"]["module"] for one in modules] == ["api", "web"]
    assert repo.ok("each", "report", "--format", "markdown").out.count("# ") == 2


@pytest.mark.parametrize("line", [("report", "--since", "yesterday"), ("status", "--format", "markdown")])
def test_a_bad_time_or_format_is_refused(repo, line):
    assert repo.run(*line).code == 2
