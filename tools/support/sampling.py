"""A pytest plugin: `--sample 3` runs a seeded third of each test's cases, and at least one.

A sample leaves out the cases that are marked `on_demand`, which take minutes each.
"""

import math
import random
from collections import defaultdict

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sample", type=int, default=1, metavar="N", help="run one in N of each test's cases")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "on_demand: too slow for a sample")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("sample") <= 1:
        return
    cases = defaultdict(list)
    for item in items:
        if not item.get_closest_marker("on_demand"):
            cases[item.nodeid.partition("[")[0]].append(item)
    chosen = set()
    for test, its_cases in cases.items():
        count = math.ceil(len(its_cases) / config.getoption("sample"))
        chosen.update(random.Random(test).sample(its_cases, count))
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]
