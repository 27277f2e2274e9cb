"""Reports each test that unittest's text runner runs."""

# mypy: ignore-errors
from __future__ import annotations

import os
import sys

from busdev_recorder import Recorder, Request, claim, release

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addSubTest": "failed",
}


def install(unittest) -> None:
    original = unittest.TextTestRunner.run

    def run(runner, suite):
        if not claim():
            return original(runner, suite)
        reporter = Reporter(unittest, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: reporter.watch(make_result())
        runner.failfast = False
        try:
            result = original(runner, suite)
        finally:
            del runner._makeResult
            release()
        reporter.recorder.end(int(not result.wasSuccessful()), "unittest stopped early" if result.shouldStop else "")
        if reporter.request.selects:
            # From Python 3.12, a run without tests would end the user's script.
            result.testsRun = result.testsRun or 1
        return result

    unittest.TextTestRunner.run = run


class Reporter:
    def __init__(self, unittest, suite) -> None:
        self.suite_type = unittest.BaseTestSuite
        self.request = Request("unittest")
        self.recorder = Recorder("unittest")
        # Found before any test runs, since tests may change the folder or the modules.
        self.names = {}
        self.select(suite)

    def select(self, test) -> bool:
        if isinstance(test, self.suite_type):
            test._tests = [each for each in test if self.select(each)]
            return True
        if not hasattr(test, "id"):
            return True
        test_id, file = self.name(test)
        wanted = self.request.wants(test_id, file) or (test_id == file and file in self.request.files)
        if wanted:
            self.names[test.id()] = (test_id, file)
        return wanted

    def name(self, test) -> tuple[str, str]:
        module = type(test).__module__
        if module == "unittest.loader":
            file = self.find_module(test._testMethodName)
            return file or test._testMethodName, file
        if hasattr(test, "_dt_test"):
            path = test._dt_test.filename
        else:
            path = getattr(sys.modules.get(module), "__file__", None)
        if not path or module.startswith("unittest."):
            return test.id(), ""
        file = self.request.relative(path)
        name = test.id()
        if name.startswith(module + "."):
            name = name[len(module) + 1 :]
        return f"{file}::{name}", file

    def find_module(self, name: str) -> str:
        for folder in sys.path:
            for ending in (".py", "/__init__.py"):
                path = os.path.join(folder, name.replace(".", "/") + ending)
                if os.path.isfile(path):
                    return self.request.relative(path)
        return ""

    def watch(self, result):
        for method in OUTCOMES:
            setattr(result, method, self.watched(result, method))
        return result

    def watched(self, result, method: str):
        original = getattr(result, method)

        def add(test, *details):
            detail = details[-1] if details else None
            if method == "addSubTest":
                self.record_subtest(test, details[0], detail and result._exc_info_to_string(detail, test))
            is_skipped_subtest = method == "addSkip" and type(test).__name__ == "_SubTest"
            if not is_skipped_subtest and not (method == "addSubTest" and detail is None):
                message = result._exc_info_to_string(detail, test) if isinstance(detail, tuple) else str(detail or "")
                self.record(test, OUTCOMES[method], message.split("\nStdout:\n")[0].split("\nStderr:\n")[0])
            return original(test, *details)

        return add

    def record_subtest(self, test, subtest, failure: str | None) -> None:
        """A row that fails is a case of its own, so that it hides no other row."""
        parent, file = self.names.get(test.id()) or self.name(test)
        # Without a title, this is a bare object.
        title = None if type(subtest._message) is object else subtest._message
        test_id = self.request.subtest_id(parent, title, dict(subtest.params))
        if failure:
            self.recorder.case(test_id, file, "failed", failure)
        elif test_id in self.request.ids:
            self.recorder.case(test_id, file, "passed")

    def record(self, test, outcome: str, message: str) -> None:
        if type(test).__name__ == "_FailedTest":
            outcome = "unloaded"
        names = []
        if type(test).__name__ == "_ErrorHolder":
            # As "setUpClass (module.Class)": it stands for each test in there.
            owner = test.id().partition("(")[2].rstrip(")") + "."
            names = [name for dotted, name in self.names.items() if dotted.startswith(owner)]
        for test_id, file in names or [self.names.get(test.id()) or self.name(test)]:
            self.recorder.case(test_id, file, outcome, message, hasattr(test, "_dt_test") and file.endswith(".py"))
