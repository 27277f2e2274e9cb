"""Reports from Jest, Vitest, Mocha and `node --test`. A preload in NODE_OPTIONS sees which of them is starting."""

import json
import re
import shlex

from ..reports.files import add_shims, copy_helpers
from ..reports.model import Case, Collection

_COMMANDS = {"jest": "npx jest", "vitest": "npx vitest run", "mocha": "npx mocha", "node --test": "node --test"}
RUNNERS = tuple(_COMMANDS)
_ASSERTION = re.compile(r"^\s*(AssertionError\b|(Error: )?expect\()", re.MULTILINE)
_MISSING = re.compile(
    r"is not a (function|constructor)|ReferenceError|Cannot find (module|package)|does not provide an export"
)


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / "node")
    preload = "--require " + json.dumps(str(helpers / "preload.cjs"), ensure_ascii=False)
    options = " ".join(filter(None, (collection.env.get("NODE_OPTIONS"), preload)))
    return {"NODE_OPTIONS": options, **add_shims(collection, helpers, ["node"])}


def command_for(case: Case) -> str:
    words = _COMMANDS[case.runner].split()
    titles = re.sub(r" #\d+$", "", case.id.partition("::")[2]).split(" > ")
    escaped = [re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in titles]
    if titles == [""]:
        return shlex.join([*words, case.file])
    if case.runner == "node --test":
        # Node 20 matches each title on its own, and runs all that lies in a test that matches.
        return shlex.join([*words, f"--test-name-pattern=^({escaped[0]}|{escaped[-1]})$", case.file])
    flag = "--grep" if case.runner == "mocha" else "-t"
    return shlex.join([*words, case.file, flag, f"^{' (> )?'.join(escaped)}$"])


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message)) and not _ASSERTION.search(message)
