"""Reports from RSpec and minitest. A preload in RUBYOPT sees which of them is loaded."""

import os
import re
import shlex

from ..reports.files import copy_helpers
from ..reports.model import Case, Collection

_RUBY = "ruby -Ilib -Itest -Ispec"
_COMMANDS = {
    "rspec": "rspec",
    "rspec in a bundle": "bundle exec rspec",
    "minitest": _RUBY,
    "minitest in a bundle": f"bundle exec {_RUBY}",
}
RUNNERS = tuple(_COMMANDS)
# A call on nil is a fault of the code, and no missing name.
_MISSING = re.compile(
    r"undefined (local variable or )?method \S+ for (?!nil\b)|uninitialized constant|cannot load such file"
    r"|wrong number of arguments|unknown keyword|does not implement"
)


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / "ruby")
    (helpers / "root").write_bytes(os.fsencode(os.path.realpath(collection.root)))
    if collection.only is not None:
        ids = (case.id for case in collection.only if case.runner in RUNNERS)
        (helpers / "only").write_text("\n".join(ids), encoding="utf-8")
    preload = str(helpers / "busdev_preload.rb")
    added = {}
    # RUBYOPT has no way to quote.
    if re.search(r"\s", preload):
        preload = "busdev_preload"
        added["RUBYLIB"] = os.pathsep.join(filter(None, (collection.env.get("RUBYLIB"), str(helpers))))
    return {**added, "RUBYOPT": f"{collection.env.get('RUBYOPT', '')} -r{preload}".strip()}


def command_for(case: Case) -> str:
    words = [*_COMMANDS[case.runner].split(), case.file]
    titles = re.sub(r" #\d+$", "", case.id.partition("::")[2]).split(" > ")
    if not case.file:
        return ""
    if case.runner.startswith("minitest"):
        words += ["-n", f"/{re.escape(titles[-1])}$/"]
    elif title := next((title for title in reversed(titles) if title != "(unnamed)"), ""):
        words += ["-e", title]
    return shlex.join(words)


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message))
