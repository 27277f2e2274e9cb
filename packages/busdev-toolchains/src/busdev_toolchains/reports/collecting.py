"""Before a check runs, ask its runners to report. Afterwards, read what they reported."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial

from .cases import reporter_of, reporters
from .files import BadReport, without_colours
from .junit import read_junit
from .model import Case, Collection, Report
from .records import read_records

MOST_CHARACTERS = 2000
# Of two verdicts for one id, the higher stands.
_WEIGHT = {"skipped": 0, "passed": 1, "unloaded": 2, "failed": 3}


def prepare(collection: Collection) -> dict[str, str]:
    """Write the helpers into the collection's folder, and give the variables to add or replace."""
    folder = collection.folder
    for name in ("records", "junit"):
        (folder / name).mkdir(exist_ok=True)
    # Any runner may have written a case that came as JUnit XML, so none can be told to leave tests out.
    if collection.only is not None and not all(map(reporter_of, collection.only)):
        collection = collection._replace(only=None)
    only = None
    if collection.only is not None:
        only = [case._replace(message="")._asdict() for case in collection.only]
    (folder / "request.json").write_text(json.dumps({"root": os.path.realpath(collection.root), "only": only}))
    # The first runner takes BUS_DEV_REPORTING away, so that the runners which its tests start are left alone.
    added = {"BUS_DEV_REPORTS": str(folder / "junit"), "BUS_DEV_REPORTING": str(folder)}
    for reporter in reporters():
        added |= reporter.prepare(collection._replace(env={**collection.env, **added}))
    return added


def read_report(collection: Collection) -> Report | None:
    """All that the check's runners reported, or None if none did."""
    reports = [_read(reader) for reader in _readers(collection)]
    if not reports:
        return None
    cases: dict[str, Case] = {}
    for report in reports:
        for case in report.cases:
            if case.id not in cases or _WEIGHT[case.outcome] > _WEIGHT[cases[case.id].outcome]:
                cases[case.id] = case
    flaws = dict.fromkeys(report.flaw for report in reports if report.flaw)
    return Report(tuple(map(_tidy, cases.values())), _plain("; ".join(flaws))[:MOST_CHARACTERS])


def _readers(collection: Collection) -> Iterator[Callable[[], Report]]:
    for path in sorted(collection.folder.glob("records/*")):
        yield partial(read_records, path)
    for path in sorted(collection.folder.glob("junit/**/*.[xX][mM][lL]")):
        yield partial(read_junit, path, collection)
    for reporter in reporters():
        if hasattr(reporter, "read_run"):
            for path in sorted(collection.folder.glob(f"{reporter.FOLDER}/runs/*")):
                yield partial(reporter.read_run, path, collection)


def _read(reader: Callable[[], Report]) -> Report:
    try:
        return reader()
    except BadReport as error:
        return Report((), str(error))
    except (OSError, ValueError) as error:
        return Report((), f"a report cannot be read: {error}")


def _tidy(case: Case) -> Case:
    return case._replace(id=_plain(case.id), message=_plain(case.message).strip()[-MOST_CHARACTERS:])


def _plain(text: str) -> str:
    # JSON can hold half of a surrogate pair, which cannot be stored or printed.
    return without_colours(text).encode(errors="replace").decode()
