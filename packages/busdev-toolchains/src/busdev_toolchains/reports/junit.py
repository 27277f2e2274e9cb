"""JUnit XML, which any runner can write into $BUS_DEV_REPORTS."""

from pathlib import Path

from .files import BadReport, read_bytes, relative
from .model import Case, Collection, Outcome, Report

RUNNER = "junit"


def read_junit(path: Path, collection: Collection) -> Report:
    from junitparser import Error, Failure, JUnitXml, JUnitXmlError, Skipped, TestSuite

    cases = []
    flaw = ""
    try:
        document = JUnitXml.fromstring(read_bytes(path))
        for suite in [document] if isinstance(document, TestSuite) else document:
            # junitparser would count the cases again, and forget what the suite says.
            counted = sum(int(suite._elem.get(kind) or 0) for kind in ("failures", "errors"))
            failures = 0
            for test in suite:
                failed = [each for each in test.result if isinstance(each, Failure | Error)]
                skipped = [each for each in test.result if isinstance(each, Skipped)]
                outcome: Outcome = "passed"
                if failed:
                    outcome = "failed"
                    failures += 1
                elif skipped:
                    outcome = "skipped"
                message = "\n".join(filter(None, (text for r in failed or skipped for text in (r.text, r.message))))
                # junitparser has no property for this attribute.
                file = test._elem.get("file", "")
                if file:
                    file = relative(collection.root / file, collection)
                name = "::".join(filter(None, (test.classname or suite.name, test.name)))
                cases.append(Case(name, file, outcome, message, RUNNER))
            if counted and not failures:
                flaw = f"the report {path.name} counts a failure, but names no test for it"
    except (SyntaxError, ValueError, LookupError, RecursionError, JUnitXmlError) as error:
        raise BadReport(f"the report {path.name} is cut off or malformed: {error}") from error
    return Report(tuple(cases), flaw)
