"""Which packages of a monorepo a change leaves untested, and where a missing script belongs."""

from dataclasses import replace

import pytest

from busdev_runner import Workspace
from busdev_runner.checks import how_to_add
from busdev_runner.checks.package_scripts import name_in, run_in
from busdev_runner.checks.packages import unrun_packages
from busdev_runner.checks.running import NO_CHECKS, no_checks_warning

TESTED = "test:\n\ttrue\n"
FILES = {"Makefile": TESTED, "a/Makefile": TESTED, "b/Makefile": TESTED, "docs/requirements.txt": "sphinx\n"}


@pytest.fixture(autouse=True)
def make_is_installed(project):
    (project.bin / "make").symlink_to(project.bin / "cat")


@pytest.mark.parametrize(
    ("changed", "found", "usable", "reported", "unrun"),
    [
        ("b/x.c", ["a"], ["a"], [], ["b"]),
        ("b/x.c", ["", "b"], [""], [], ["b"]),
        ("b/x.c", ["b"], ["b"], [], []),
        ("b/x.c", [""], [""], ["b/test_x.py"], []),
        ("docs/conf.py", [""], [""], [], []),
        ("docs/conf.py", ["", "a"], ["a"], [], [""]),
    ],
)
def test_a_changed_package_whose_tests_did_not_run_is_named(project, changed, found, usable, reported, unrun):
    project.commit(FILES)
    guessed = {name_in(folder, "test"): run_in(folder, "#!/bin/sh\ntrue\n") for folder in found}
    named = project.open().with_checks(tuple(name_in(folder, "test") for folder in usable))
    guessing = replace(named, guessed=guessed, checks_packages=True)
    assert unrun_packages(guessing, FILES, [changed], reported) == unrun
    assert unrun_packages(named, FILES, [changed], reported) == []


def test_the_hint_for_a_script_turns_no_other_check_off(project):
    project.commit(FILES | {"a/Makefile": f"{TESTED}lint:\n\ttrue\n"})
    inside = how_to_add(Workspace.open(project.root / "a", env=project.env))
    assert inside.startswith(f"run `cd {project.root}/a && mkdir -p .bus/dev`; run `bus-dev adopt` to keep")
    assert "have it run the tests of a, b too" in how_to_add(project.open())


def test_adopt_is_not_suggested_where_the_guess_found_nothing(project):
    assert no_checks_warning(project.open()) == NO_CHECKS
    assert no_checks_warning(replace(project.open(), checks_packages=True))[1] is None
