"""New Python tests that no check ran, such as plain functions in a project that runs unittest."""

from __future__ import annotations

import ast
from fnmatch import fnmatchcase
from posixpath import basename, dirname

from busdev_runner.evidence.trials import Trials
from busdev_runner.text import listed


def uncollected_tests(trials: Trials) -> dict[str, str]:
    """A doubt for each such file. A folder from which no test is reported is one that the project runs apart."""
    cases = [case for command in trials.before if command in trials.now for case in trials.now[command].cases.values()]
    runners = {dirname(case.file): case.runner for case in cases if case.file.endswith(".py")}
    doubts = {}
    for path in trials.exam.paths:
        if not fnmatchcase(basename(path), "test_*.py") or dirname(path) not in runners:
            continue
        names = _plain_tests(trials.new.get(path)) - _plain_tests(trials.old.get(path))
        own = [case for case in cases if case.file == path]
        is_skipped_whole = own and all(case.outcome == "skipped" for case in own)
        if names and not is_skipped_whole and not any(name in case.id for case in cases for name in names):
            runner = runners[dirname(path)] or "the check"
            doubts[f"uncollected: {path}"] = f"{runner} did not run the new {listed(sorted(names), 3)} in {path}"
    return doubts


def _plain_tests(source: bytes | None) -> set[str]:
    """A decorated function may be a fixture, or have a mark that the project leaves out."""
    try:
        body = ast.parse(source or b"").body
    except (SyntaxError, ValueError):
        return set()
    functions = (node for node in body if isinstance(node, ast.FunctionDef) and not node.decorator_list)
    return {function.name for function in functions if function.name.startswith("test_")}
