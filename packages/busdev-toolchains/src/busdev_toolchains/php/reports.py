"""Reports from PHPUnit. A file that PHP runs before any script sees it start, and asks it for JUnit XML."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ..machine import text_of
from ..reports.files import copy_helpers
from ..reports.model import Case, Collection, Report

RUNNERS = ("phpunit", "vendor/bin/phpunit")
FOLDER = "php"
_LONGEST_PATTERN = 20_000
_TEST = re.compile(r"([\w\\]+) > (\w+)")
_MISSING = re.compile(
    r"Call to undefined (method|function)|(Class|Interface|Trait|Enum) \S+ (not found|does not exist)"
    r"|Undefined (class )?constant|Unknown named parameter|Too few arguments|Failed opening required"
    r"|cannot be configured because it does not exist"
)


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    (helpers / "bus-dev.ini").write_text('auto_prepend_file = "${BUS_DEV_PHP}"\n')
    if collection.only is not None:
        cases = [case for case in collection.only if case.runner in RUNNERS]
        if pattern := _pattern(cases, collection.root):
            (helpers / "pattern").write_text(pattern, encoding="utf-8")
    # An empty entry stands for PHP's own folder, but an empty variable for none.
    folders = collection.env.get("PHP_INI_SCAN_DIR")
    before = "" if folders == "" else f"{folders or ''}{os.pathsep}"
    return {"PHP_INI_SCAN_DIR": f"{before}{helpers}", "BUS_DEV_PHP": str(helpers / "prepend.php")}


def read_run(run: Path, collection: Collection) -> Report:
    from .results import read_results

    return read_results(run, collection, RUNNERS)


def command_for(case: Case) -> str:
    test = _TEST.match(case.id.partition("::")[2])
    selection = ["--filter", rf"/::{test[2]}\b/"] if test else []
    return shlex.join([case.runner, *selection, *filter(None, [case.file])])


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message))


def _pattern(cases: Sequence[Case], root: Path) -> str | None:
    """PHPUnit skips a test without those that it depends on, so a class that has such tests runs whole."""
    depending = {
        file for file in {case.file for case in cases} if re.search(r"@depends|\bDepends", text_of(root / file))
    }
    names = set()
    for case in cases:
        test = _TEST.match(case.id.partition("::")[2])
        if not test:
            return None
        method = r"\w+" if case.file in depending else test[2]
        names.add(f"{re.escape(test[1])}::{method}")
    pattern = rf"/^(?:{'|'.join(sorted(names))})(?!\w)/"
    return pattern if names and len(pattern.encode()) < _LONGEST_PATTERN else None
