"""A pytest plugin: `--sample 3` runs a seeded third of each test's cases, and at least one."""

import math
import random
from collections import defaultdict

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sample", type=int, default=1, metavar="N", help="run one in N of each test's cases")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    chosen = set()
    for test, its_cases in cases.items():
        count = math.ceil(len(its_cases) / max(config.getoption("sample"), 1))
        chosen.update(random.Random(test).sample(its_cases, count))
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]
