"""A pytest plugin: a plain run has the quick tests, and `--slow` has the others. A path or `-k` chooses from both."""

from pathlib import Path

import pytest

# With the packages' own tests, these take under five minutes on two cores. The other files of `tests-integration`
# play whole flows, nights, kills, the sandbox and released states.
QUICK = """
adopt ask boundaries command_reference commit cycle definitions do each executors flags flow_drafts flow_lines flow_own
init issues loop manual overhead publishing released_exports retry runs runtimes settings status steps structure tasks
tasks_read_only tasks_verdicts tokens triage undo
"""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--slow", action="store_true", help="run the tests that a plain run leaves out")


def _is_slow(path: Path) -> bool:
    return path.parent.name == "tests-integration" and path.stem.removeprefix("test_") not in QUICK.split()


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    slow = config.getoption("slow")
    if not slow and (config.getoption("file_or_dir") or config.getoption("keyword")):
        return
    config.hook.pytest_deselected(items=[item for item in items if _is_slow(item.path) != slow])
    items[:] = [item for item in items if _is_slow(item.path) == slow]
