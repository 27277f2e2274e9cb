"""Reports from ExUnit. A shim on PATH starts Mix with one more formatter."""

import os
import re
import shlex

from ..reports.files import add_shims, copy_helpers
from ..reports.model import Case, Collection

RUNNERS = ("mix test",)
# A new clause is to a function what a new function is to a module.
_MISSING = re.compile(r"\*\* \((UndefinedFunctionError|FunctionClauseError)\)|but got UndefinedFunctionError")


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / "elixir")
    (helpers / "root").write_bytes(os.fsencode(os.path.realpath(collection.root)))
    if collection.only is not None:
        tests = [_module_and_name(case) for case in collection.only if case.runner in RUNNERS]
        if all(tests):
            (helpers / "only").write_text("\0".join(part for test in tests for part in test), encoding="utf-8")
    return add_shims(collection, helpers, ["mix"])


def command_for(case: Case) -> str:
    test = _module_and_name(case)
    return shlex.join(["mix", "test", case.file, *(["--only", f"test:{test[1]}"] if test else [])])


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message))


def _module_and_name(case: Case) -> tuple[str, ...]:
    """As ExUnit knows a plain test. Empty for a whole module, a doctest or a property."""
    module, *titles = case.id.partition("::")[2].split(" > ")
    if not titles or re.search(r" \[\w+\](?: #\d+)?$", titles[-1]):
        return ()
    return module, " ".join(["test", *titles]).replace(r" \> ", " > ")
