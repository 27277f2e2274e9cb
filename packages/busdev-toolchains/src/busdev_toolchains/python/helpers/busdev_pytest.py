"""A pytest plugin that reports each test. PYTEST_DONT_REWRITE"""

# mypy: ignore-errors
from __future__ import annotations

import os
import traceback

import pytest
from busdev_recorder import Recorder, Request, claim, release

NO_TESTS = 5


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config):
    if not claim():
        yield
        return
    early_config.add_cleanup(release)
    early_config.busdev_reports = True
    outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    if type(error).__name__ == "ConftestImportFailure":
        file = Request("pytest").relative(error.path)
        cause = error.__cause__ or error
        recorder = Recorder("pytest")
        recorder.case(file, file, "unloaded", "".join(traceback.format_exception_only(type(cause), cause)))
        recorder.end(4, f"pytest ran no test, because {file} did not load")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    reports = getattr(config, "busdev_reports", False) and not config.option.collectonly
    if not reports and not getattr(config, "workerinput", {}).get("busdev_selects"):
        return
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    selector = Selector(config)
    config.pluginmanager.register(selector, "busdev-selector")
    if reports:
        config.pluginmanager.register(Reporter(selector), "busdev-reporter")


class Selector:
    """Leaves out the tests that were not asked for. Under xdist it also runs in each worker."""

    def __init__(self, config) -> None:
        self.config = config
        self.request = Request("pytest")
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.files = {}

    def note_file(self, node) -> None:
        """The id of a file outside pytest's root folder does not say where the file is."""
        path = getattr(node, "path", None) or node.fspath
        self.files[node.nodeid.partition("::")[0]] = self.request.relative(path)

    def name(self, node_id: str) -> tuple[str, str]:
        """A test's id and file, from the check's folder."""
        path, separator, rest = node_id.partition("::")
        if path not in self.files:
            self.files[path] = self.request.relative(os.path.join(self.root, path))
        # xdist adds the name of the test's group.
        if rest.rfind("@") > rest.rfind("]"):
            rest = rest.rpartition("@")[0]
        return self.files[path] + separator + rest.replace(self.request.root, "."), self.files[path]

    def ignores(self, path) -> bool | None:
        if not self.request.selects or not os.path.isfile(path) or os.path.basename(path) == "__init__.py":
            return None
        file = self.request.relative(path)
        return None if file in self.request.files or self.request.wants_whole(file) else True

    if int(pytest.__version__.partition(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path):
            return self.ignores(collection_path)
    else:

        def pytest_ignore_collect(self, path):
            return self.ignores(str(path))

    def pytest_collectstart(self, collector):
        if isinstance(collector, pytest.File):
            self.note_file(collector)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        if self.request.selects:
            items[:] = [item for item in items if self.request.wants(*self.name(item.nodeid))]


class Reporter:
    def __init__(self, selector: Selector) -> None:
        self.selector = selector
        self.recorder = None
        self.session = None
        self.failures = 0
        self.flaw = ""

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput["busdev_selects"] = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session):
        self.session = session
        self.recorder = Recorder("pytest")

    def pytest_collectreport(self, report):
        if report.failed:
            self.record(report, "unloaded")
        elif report.skipped:
            self.record(report, "skipped")

    def pytest_runtest_logreport(self, report):
        # A subtest that passes or is skipped says nothing of its test. An attempt that is retried is none of these.
        is_subtest = hasattr(report, "context")
        if is_subtest:
            self.record_subtest(report)
        if report.failed:
            self.record(report, "failed")
        elif report.skipped and not is_subtest:
            self.record(report, "skipped")
        elif report.passed and report.when == "call" and not is_subtest:
            self.record(report, "skipped" if hasattr(report, "wasxfail") else "passed")

    def record_subtest(self, report) -> None:
        """A row that fails is a case of its own, so that it hides no other row."""
        request = self.selector.request
        parent, file = self.selector.name(report.nodeid)
        test_id = request.subtest_id(parent, report.context.msg, report.context.kwargs)
        if report.failed:
            self.recorder.case(test_id, file, "failed", report.longreprtext)
        elif report.passed and test_id in request.ids:
            self.recorder.case(test_id, file, "passed")

    def record(self, report, outcome: str) -> None:
        self.failures += report.failed
        message = getattr(report, "wasxfail", "")
        if isinstance(report.longrepr, tuple):
            message = str(report.longrepr[2])
        elif report.failed:
            message = report.longreprtext
            cause = getattr(getattr(report.longrepr, "reprcrash", None), "message", "").partition("\n")[0][:500]
            if cause not in message[-1500:]:
                message += "\nE   " + cause
        location = getattr(report, "location", None) or ("", 0, "")
        test_id, file = self.selector.name(report.nodeid)
        inline = str(location[2]).startswith("[doctest]") and file.endswith(".py")
        self.recorder.case(test_id, file, outcome, message, inline)

    def pytest_keyboard_interrupt(self):
        self.flaw = "pytest was interrupted"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session):
        if self.selector.request.selects and session.exitstatus == NO_TESTS:
            session.exitstatus = 0

    def pytest_unconfigure(self):
        if self.recorder is None:
            return
        status = int(self.session.exitstatus)
        if status not in (0, 1, NO_TESTS):
            self.flaw = self.flaw or f"pytest ended with exit code {status}"
        elif self.session.shouldstop or self.session.shouldfail:
            self.flaw = "pytest stopped early"
        elif self.session.testsfailed > self.failures:
            self.flaw = "a plugin of pytest failed the run, as a coverage threshold does"
        self.recorder.end(status, self.flaw)
