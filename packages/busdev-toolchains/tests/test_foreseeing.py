"""Whether a guessed script is expected to report each test."""

import pytest

from busdev_toolchains import guess_checks
from busdev_toolchains.reports import expects_report


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pytest.ini": "", "uv.lock": ""}, True),
        ({"test_a.py": "import unittest\n"}, True),
        ({"package.json": '{"scripts": {"test": "vitest run"}}'}, True),
        ({"package.json": '{"scripts": {"test": "ava"}}'}, False),
        ({"go.mod": "module a\n"}, True),
        ({"Cargo.toml": "[package]\n"}, True),
        ({"pom.xml": "<project/>\n"}, True),
        ({"mix.exs": ""}, True),
        ({"Makefile": "test:\n\t./run-tests\n"}, False),
        ({"Makefile": "test:\n\t./run-tests --junit $$BUS_DEV_REPORTS/a.xml\n"}, True),
    ],
)
def test_a_report_is_expected_only_of_a_known_runner_or_junit_xml(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert expects_report(tmp_path, guess_checks(tmp_path).checks[0].text) == expected
