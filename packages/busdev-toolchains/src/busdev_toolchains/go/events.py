"""Reads the events of one `go test -json`."""

import json
import re
from collections import defaultdict
from pathlib import Path

from ..reports.files import BadReport, read_text, relative
from ..reports.model import Case, Collection, Outcome, Report
from ..reports.records import finished

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")
_FUNCTION = re.compile(r"^func\s+((?:Test|Example|Fuzz)\w*)\s*\(", re.MULTILINE)
_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)


class _Package:
    """The events of one package, by test. The package's own are under the empty name."""

    def __init__(self) -> None:
        self.output: dict[str, list[str]] = defaultdict(list)
        self.verdicts: dict[str, Outcome] = {}
        self.started: set[str] = set()
        self.build_error: str | None = None

    def add(self, event: dict[str, str]) -> None:
        test = event.get("Test", "")
        if event["Action"] == "run":
            self.started.add(test)
        elif event["Action"] in _OUTCOMES and self.verdicts.get(test) != "failed":
            self.verdicts[test] = _OUTCOMES[event["Action"]]
        elif "Output" in event and not event["Output"].startswith("=== "):
            self.output[test].append(event["Output"])

    def flaw(self, name: str) -> str:
        if "" not in self.verdicts or self.started - self.verdicts.keys():
            return f"the tests of {name} did not finish"
        if self.verdicts[""] != "failed":
            return ""
        if not any(self.verdicts[test] == "failed" for test in self.started):
            return f"{name} failed, though none of its tests did"
        # A test binary that reaches its end says so. After a panic, later tests have not run.
        if "FAIL\n" not in self.output[""]:
            return f"the tests of {name} crashed"
        return ""


def read_events(run: Path, collection: Collection, runner: str) -> Report:
    packages = _packages(run)
    modules = _modules(Path(read_text(run / "cwd").removesuffix("\n")))
    cases = []
    flaws = []
    for name, package in packages.items():
        files = _test_files(name, modules, collection)
        if package.build_error is not None:
            named = [file for file in files.values() if Path(file).name + ":" in package.build_error]
            cases.append(Case(name, next(iter(named or files.values()), ""), "unloaded", package.build_error, runner))
            continue
        for test in sorted(package.started):
            file = files.get(test.partition("/")[0], "")
            outcome = package.verdicts.get(test, "failed")
            # A test can print what looks like the run of a test that does not exist.
            if files and not file and outcome != "failed":
                continue
            message = "" if outcome == "passed" else "".join(package.output[test])
            message = message.partition("\ngoroutine ")[0]
            cases.append(Case(f"{name}::{test}", file, outcome, message, runner))
        flaws.append(package.flaw(name))
    if not (run / "status").exists():
        return Report(tuple(cases), f"{runner} did not finish")
    return finished(runner, cases, int(read_text(run / "status")), "; ".join(filter(None, flaws)))


def _packages(run: Path) -> dict[str, _Package]:
    packages: dict[str, _Package] = defaultdict(_Package)
    build_output: dict[str, str] = defaultdict(str)
    try:
        for line in read_text(run / "stdout").split("\n"):
            # Before Go 1.24, a failed build is a line of text, and its errors go to stderr.
            if found := _NOT_BUILT.match(line):
                packages[found[1]].build_error = read_text(run / "stderr")
            if not line.startswith("{"):
                continue
            event = json.loads(line)
            if "ImportPath" in event:
                build_output[event["ImportPath"]] += event.get("Output", "")
                continue
            package = packages[event["Package"]]
            package.add(event)
            if "FailedBuild" in event:
                package.build_error = build_output[event["FailedBuild"]]
            elif not package.started and _NOT_BUILT.match(event.get("Output", "")):
                package.build_error = read_text(run / "stderr")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadReport("the report of go test is cut off or malformed") from error
    return packages


def _modules(cwd: Path) -> dict[str, Path]:
    """The folder of each module that a `go` command in this folder can test."""
    folders = [cwd, *cwd.parents]
    for work in [folder / "go.work" for folder in folders if (folder / "go.work").is_file()][:1]:
        folders += [work.parent / path for path in re.findall(r'(?<![^\s"])\.[^\s")]*', read_text(work.resolve()))]
    modules: dict[str, Path] = {}
    for folder in folders:
        if (folder / "go.mod").is_file() and (found := _MODULE.search(read_text((folder / "go.mod").resolve()))):
            modules.setdefault(found[1], folder)
    return modules


def _test_files(package: str, modules: dict[str, Path], collection: Collection) -> dict[str, str]:
    """The file of each test function of a package."""
    owners = [module for module in modules if f"{package}/".startswith(f"{module}/")]
    if not owners:
        return {}
    module = max(owners, key=len)
    files: dict[str, str] = {}
    for path in sorted((modules[module] / package[len(module) + 1 :]).glob("*_test.go")):
        files |= dict.fromkeys(_FUNCTION.findall(read_text(path.resolve())), relative(path, collection))
    return files
