"""A ledger of format 3 has absolute paths, and may first be opened after its repository has moved."""

import sqlite3
from contextlib import closing

import pytest

from busdev_runner.ledger.database import _MIGRATIONS
from busdev_runner.ledger.ledger import Ledger


@pytest.fixture
def ledger(tmp_path):
    """Written in `old/app`, which had a second checkout of the user's, and opened in `new/moved`."""
    folder = tmp_path / "new/moved/.git/bus-dev"
    folder.mkdir(parents=True)
    old = tmp_path / "old"
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as stored:
        stored.executescript(";".join([*_MIGRATIONS[:3], "PRAGMA user_version = 3"]))
        runs = [("app", "app", "app"), ("web", "app/web", "app"), ("app", "mine", "mine")]
        for module, root, tree in runs:
            stored.execute(
                "INSERT INTO runs (module, root, tree) VALUES (?, ?, ?)", [module, f"{old / root}", f"{old / tree}"]
            )
        for tree in ("app/lib", "docs", "app.bus-dev-run-1"):
            stored.execute("INSERT INTO changes (run, tree) VALUES (1, ?)", [f"{old / tree}"])
        stored.execute("INSERT INTO facts VALUES ('uncovered', ?, '[\".env\"]')", [f"{old / 'app'}"])
        stored.commit()
    return Ledger(folder)


def test_runs_follow_the_main_checkout_and_no_other_is_taken_for_it(ledger, tmp_path):
    main = tmp_path / "new/moved"
    assert [run.id for run in ledger.runs(tree=main)] == [2, 1]
    assert ledger.run(2).root == str(main / "web")
    assert ledger.run(3).root == str(main / ".git/@worktrees/mine")


def test_other_trees_keep_their_place_relative_to_it(ledger, tmp_path):
    trees = ["moved/lib", "docs", "moved/.git/@worktrees/app.bus-dev-run-1"]
    assert [change.tree for change in ledger.changes(1)] == [str(tmp_path / "new" / tree) for tree in trees]


def test_a_secret_that_was_uncovered_is_still_known(ledger, tmp_path):
    assert ledger.fact("uncovered", ledger.name_of(tmp_path / "new/moved")) == [".env"]
