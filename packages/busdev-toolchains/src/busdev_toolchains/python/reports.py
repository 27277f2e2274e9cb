"""Reports from pytest and unittest. A `sitecustomize` on PYTHONPATH hooks into each as it is imported."""

import re
import shlex

from ..reports.files import add_shims, copy_helpers
from ..reports.model import Case, Collection

RUNNERS = ("pytest", "unittest")
_ASSERTION = re.compile(r"^(E +)?AssertionError\b|^E +assert ", re.MULTILINE)
_MISSING = re.compile(
    r"^(E +)?(ImportError|ModuleNotFoundError|NameError"
    r"|AttributeError: (?!'NoneType').*(has no attribute|does not have the attribute)"
    r"|TypeError: .*(unexpected keyword argument|positional arguments? but|takes no arguments|required positional)"
    r"|fixture '.*' not found)",
    re.MULTILINE,
)


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / "python")
    path = ":".join(filter(None, (str(helpers), collection.env.get("PYTHONPATH"))))
    return {"PYTHONPATH": path, **add_shims(collection, helpers, ("pytest", "python", "python3"))}


def command_for(case: Case) -> str:
    case = case._replace(id=case.id.partition("[subtest: ")[0])
    if case.runner == "pytest":
        return shlex.join(["python", "-m", "pytest", case.id])
    if case.inline:
        return shlex.join(["python", "-m", "doctest", case.file])
    module = case.file.removesuffix(".py").replace("/", ".")
    name = ".".join(filter(None, (module, case.id.partition("::")[2])))
    return shlex.join(["python", "-m", "unittest", name or case.id])


def lacks_a_name(message: str) -> bool:
    return bool(_MISSING.search(message)) and not _ASSERTION.search(message)
