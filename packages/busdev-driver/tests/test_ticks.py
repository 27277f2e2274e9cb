import sys
import time

import pytest

import busdev_tasks as tasks
from busdev_driver import advance_feature, tick
from busdev_runner import Failure
from busdev_runner.tasks.store import open_store

WORKER = """
import os, sys
from busdev_driver import carry_out_dispatch
from busdev_runner import Workspace

sys.exit(carry_out_dispatch(Workspace.open(".", env=os.environ), int(sys.argv[1])).exit_code)
"""


@pytest.fixture
def store(project):
    """An active feature whose only task is cancelled, so that its next directive needs no agent."""
    store = open_store(project.open())
    feature = tasks.create_feature(store, "Greetings")
    for section in ("Goal", "Scope", "Acceptance Criteria"):
        tasks.write_section(store, "feature", feature, section, "- Users are greeted.")
    tasks.transition(store, "task", tasks.create_task(store, "Greet", feature=feature), "cancelled")
    tasks.transition(store, "feature", feature, "active")
    project.commit({})
    return store


def status(store):
    return store.project().find("feature", "F1").status


def test_with_nothing_to_do_it_is_idle(project):
    assert tick(project.open(), dry_run=True)["action"] == "idle"


def test_an_idle_tick_says_why(project):
    store = open_store(project.open())
    assert tick(project.open(), dry_run=True)["why"] == ["there is no feature to advance"]
    tasks.create_feature(store, "Greetings")
    task = tasks.create_task(store, "Greet")
    for section in ("Background", "Acceptance Criteria", "Design", "Plan"):
        tasks.write_section(store, "task", task, section, "- It greets. verify: `test`")
    tasks.transition(store, "task", task, "todo")
    feature, loose = tick(project.open(), dry_run=True)["why"]
    assert feature == "greetings: it needs a Goal, a Scope and Acceptance Criteria"
    assert "`bus-dev task run 0001`" in loose


def test_a_failing_check_holds_it_back(project, store):
    project.commit({".bus/dev/test.sh": "#!/bin/sh\nexit 1\n"})
    assert tick(project.open(), dry_run=True)["action"] == "quality_failing"


def test_a_tick_dispatches_a_worker_that_lands_the_work(project, store):
    assert tick(project.open(), [sys.executable, "-c", WORKER])["action"] == "feature_advanced"
    end = time.monotonic() + 120
    while (project.root / ".bus/.dev-driver.lock").exists() and time.monotonic() < end:
        time.sleep(0.05)
    assert (status(store), project.git("status", "--porcelain")) == ("verifying", "")


def test_a_tick_with_no_worker_is_refused(project, store):
    with pytest.raises(Failure, match="worker"):
        tick(project.open())


def test_a_directive_can_be_carried_out_at_once(project, store):
    assert advance_feature(project.open(), "F1").ok
    assert status(store) == "verifying"
