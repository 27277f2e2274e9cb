"""Reports from `dotnet test`. A shim on PATH has VSTest write a TRX file for each test project."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..machine import text_of
from ..reports.files import add_shims, copy_helpers, relative
from ..reports.model import Case, Collection, Outcome, Report
from ..reports.runs import output_of, read_xml, report_of, write_pattern
from ..walking import files_named

RUNNERS = ("dotnet test",)
FOLDER = "dotnet"
_OUTCOMES: dict[str, Outcome] = {"Passed": "passed", "NotExecuted": "skipped", "Inconclusive": "skipped"}
_BUILD_ERROR = re.compile(r"^(\S.*?)\s*: error ([A-Z]+\d+)? ?: .*?(?: \[([^][]*proj)(?:::.*)?\])?$", re.MULTILINE)
_ABORTED = re.compile(r"^(Test Run Aborted|The active test run was aborted)", re.MULTILINE | re.IGNORECASE)
_TYPE = re.compile(r"\b(?:class|Class|type|module) +(\w+)")


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    write_pattern(helpers, (_filter(case) for case in collection.only or () if case.runner in RUNNERS))
    return add_shims(collection, helpers, ["dotnet"])


def read_run(run: Path, collection: Collection) -> Report:
    """A solution's other projects are still tested when one does not build, or crashes."""
    cases = [case for path in sorted(run.glob("results/*.trx")) for case in _tests(path, collection)]
    output = output_of(run, "stdout") + output_of(run, "stderr")
    flaw = "the tests of a project crashed" if _ABORTED.search(output) else ""
    errors: dict[str, list[str]] = {}
    for found in _BUILD_ERROR.finditer(output):
        project = found[3] or found[1]
        if project.endswith("proj") and found[2]:
            errors.setdefault(Path(project).stem, []).append(found[0])
        elif project.endswith("proj"):
            flaw = f"{Path(project).name} failed, and named no test"
    cases += [Case(name, "", "unloaded", "\n".join(lines), RUNNERS[0]) for name, lines in errors.items()]
    return report_of(run, RUNNERS[0], cases, collection, flaw)


def command_for(case: Case) -> str:
    selection = _filter(case)
    return shlex.join(["dotnet", "test", *(["--filter", selection] if selection else [])])


def lacks_a_name(message: str) -> bool:
    """A missing name does not compile."""
    return False


def _filter(case: Case) -> str:
    """Frameworks differ in how a name holds its arguments, so it ends before them. Empty for a whole project."""
    name = re.match(r"[\w.+]+", case.id.partition("::")[2])
    return f"FullyQualifiedName~{name[0]}" if name else ""


def _tests(path: Path, collection: Collection) -> Iterator[Case]:
    document = read_xml(path)
    methods = {test.get("id"): test.find("{*}TestMethod") for test in document.iterfind(".//{*}UnitTest")}
    files: dict[Path, dict[str, str]] = {}
    for result in document.iterfind("{*}Results/{*}UnitTestResult"):
        method = methods.get(result.get("testId"))
        about = {} if method is None else method.attrib
        assembly = Path(about.get("codeBase", ""))
        if assembly not in files:
            files[assembly] = _files_of_types(assembly, collection)
        owner = about.get("className", "").partition(", ")[0]
        function = about.get("name", "").removeprefix(f"{owner}.").partition("(")[0]
        shown = result.get("testName", "").removeprefix(f"{owner}.")
        name = shown if shown.startswith(function) else f"{function} ({shown})"
        outcome = _OUTCOMES.get(result.get("outcome", ""), "failed")
        parts = (result.findtext(f"{{*}}Output/{{*}}ErrorInfo/{{*}}{tag}", "") for tag in ("Message", "StackTrace"))
        # The end of a message is what is kept, and a long trace would push out the reason.
        message = "\n".join(part[:900] for part in parts)
        file = files[assembly].get(owner.partition("+")[0].rpartition(".")[2], "")
        yield Case(f"{assembly.stem}::{owner}.{name}", file, outcome, message, RUNNERS[0])


def _files_of_types(assembly: Path, collection: Collection) -> dict[str, str]:
    """The file that declares each type of the project in whose folder an assembly was built."""
    root = collection.root.resolve()
    folders = (folder for folder in assembly.resolve().parents if folder.is_relative_to(root))
    project = next((folder for folder in folders if any(folder.glob("*.??proj"))), None)
    found: dict[str, set[str]] = {}
    for path in files_named(project, r".*\.(cs|fs|vb)") if project else ():
        for name in _TYPE.findall(text_of(path)):
            found.setdefault(name, set()).add(relative(path, collection))
    return {name: min(files) for name, files in found.items() if len(files) == 1}
