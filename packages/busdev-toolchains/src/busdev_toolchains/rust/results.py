"""Reads what one run of Cargo left: a folder for each test binary, and Cargo's own output.

A test's id is its crate's first file and its path in the crate, such as `src/lib.rs::tests::adds`.
"""

import re
from collections import Counter
from pathlib import Path

from ..reports.files import read_text, relative, without_colours
from ..reports.model import Case, Collection, Outcome, Report
from ..reports.records import finished

DOCTEST = "doctest "
_TESTS_FAILED = 101
_ALL = re.MULTILINE | re.DOTALL
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "failed": "failed", "FAILED": "failed", "ignored": "skipped"}


def read_results(run: Path, collection: Collection) -> Report:
    runner = "cargo test" if read_text(run / "command").strip() == "test" else "nextest"
    cwd = Path(read_text(run / "cwd").removesuffix("\n"))
    order = read_text(run / "order").split() if (run / "order").exists() else []
    by_binary: dict[tuple[str, str], Case] = {}
    flaws = []
    for name in order:
        result = run / Path(name).name
        report = _read_binary(result, runner, collection)
        flaws.append(report.flaw)
        # Of nextest's attempts at one test, the last counts.
        by_binary |= {(read_text(result / "about"), case.id): case for case in report.cases}
    cases = list(by_binary.values())
    errors = without_colours(read_text(run / "stderr"))
    if runner == "cargo test":
        doctests = _read_doctests(without_colours(read_text(run / "stdout")), cwd, collection)
        cases += doctests.cases
        flaws.append(doctests.flaw)
    if not (run / "status").exists():
        return Report(tuple(cases), f"{runner} did not finish")
    status = int(read_text(run / "status"))
    if status and not cases:
        cases = _not_compiled(errors, cwd, runner, collection)
    return finished(runner, cases, status, "; ".join(filter(None, flaws)))


def _read_binary(result: Path, runner: str, collection: Collection) -> Report:
    manifest_folder, sources, name = read_text(result / "about").split("\n")[:3]
    first_source = re.split(r"(?<!\\) ", sources.partition(": ")[2])[0].replace("\\ ", " ")
    crate = _locate(first_source, Path(manifest_folder))
    crate_file = relative(crate, collection)
    status = int(read_text(result / "status")) if (result / "status").exists() else None
    output = without_colours(read_text(result / "stdout"))

    def case(test: str, outcome: Outcome, message: str) -> Case:
        file = Path(relative(_module_file(crate, test), collection))
        inline = "tests" not in file.parts and file.stem not in ("test", "tests")
        test_id = "::".join(filter(None, (crate_file, test)))
        message = message.partition("\nstack backtrace:")[0]
        return Case(test_id, str(file), outcome, "" if outcome == "passed" else message, runner, inline)

    # One test of nextest, or a binary with a harness of its own: the exit code is the verdict.
    if not (result / "log").exists():
        message = read_text(result / "stderr") or output
        return Report((case(name, "passed" if status == 0 else "failed", message),))
    messages = _failure_messages(output)
    log = re.findall(r"^(ok|failed|ignored)\b(.*?) (\S+)\n(?=ok |failed|ignored|\Z)", read_text(result / "log"), _ALL)
    cases = [case(test, _OUTCOMES[word], messages.get(test, note.lstrip(": "))) for word, note, test in log]
    announced = re.search(r"^running (\d+) tests?$", output, re.MULTILINE)
    if status not in (0, _TESTS_FAILED) or (announced and int(announced[1]) != len(cases)):
        return Report(tuple(cases), f"the tests of {crate_file} did not finish")
    return finished(crate_file, cases, status or 0)


def _read_doctests(output: str, cwd: Path, collection: Collection) -> Report:
    """Verdicts come before any test's output. A block whose verdicts do not add up to its summary is a flaw."""
    found = []
    flaw = ""
    messages = _failure_messages(output)
    for count, block in re.findall(r"^running (\d+) tests?\n(.*?)(?:^test result: |\Z)", output, _ALL):
        line = r"^test ((\S.*?) - (.*?) ?\(line (\d+)\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)"
        verdicts = re.findall(line, block.partition("\nfailures:\n")[0], re.MULTILINE)
        if verdicts and len(verdicts) != int(count):
            flaw = "the doctests' verdicts do not add up"
        found += verdicts
    cases = []
    seen: Counter[tuple[str, str]] = Counter()
    for title, path, item, _, word in sorted(found, key=lambda verdict: int(verdict[3])):
        file = relative(_locate(path, cwd), collection)
        seen[file, item] += 1
        test_id = f"{file}::{DOCTEST}{item}#{seen[file, item]}"
        cases.append(Case(test_id, file, _OUTCOMES[word], messages.get(title, ""), "cargo test", inline=True))
    if "\nfailures:\n" in output and not flaw:
        named = {title for title, *_, word in found if word == "FAILED"}
        if any(re.search(r"\(line \d+\)$", title) and title not in named for title in messages):
            flaw = "a doctest failed without a verdict"
    return Report(tuple(cases), flaw)


def _not_compiled(errors: str, cwd: Path, runner: str, collection: Collection) -> list[Case]:
    crates = sorted(set(re.findall(r"^error: could not compile `([^`]+)`", errors, re.MULTILINE)))
    first = re.search(r"^error.*\n +--> (.+?):\d+:\d+", errors, re.MULTILINE)
    file = relative(_locate(first[1], cwd), collection) if first else ""
    message = errors[first.start() :][:2000] if first else errors
    return [Case(crate, file, "unloaded", message, runner) for crate in crates]


def _failure_messages(output: str) -> dict[str, str]:
    return dict(re.findall(r"^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$|\Z)", output, _ALL))


def _locate(path: str, start: Path) -> Path:
    """Cargo names files from the workspace's folder, which is this one or lies above it."""
    candidates = [folder / path for folder in (start, *start.parents)]
    return next((each for each in candidates if each.is_file()), start / path)


def _module_file(crate: Path, test: str) -> Path:
    file = crate
    folder = crate.parent
    for module in test.split("::")[:-1]:
        name = module.removeprefix("r#")
        file = next((each for each in (folder / f"{name}.rs", folder / name / "mod.rs") if each.is_file()), file)
        folder /= name
    return file
