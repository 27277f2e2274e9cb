import pytest
from msgspec import json

from busdev_runner.review import Finding, findings_text, read_findings


def test_markdown_gives_one_finding_an_item():
    text = "- **Blocking**: `src/a.py:12` loses data,\r\n  twice.\r\n\r\n* Non-blocking: see https://example.org:8080"
    found = [(one.blocking, one.file, one.line, one.text) for one in read_findings(text, failed=True)]
    assert found == [
        (True, "src/a.py", 12, "`src/a.py:12` loses data, twice."),
        (False, "", None, "see https://example.org:8080"),
    ]


def test_markdown_does_not_block_a_review_that_passed():
    assert read_findings("- blocking: no longer", failed=False) == [Finding("no longer")]


@pytest.mark.parametrize(("line", "read"), [(3, 3), ("3", 3), (0, None), (True, None), ("3-5", None), (10**30, None)])
def test_a_line_is_a_positive_number_or_none(line, read):
    assert read_findings([{"text": "x", "file": "a.py", "line": line}], failed=False)[0].line == read


@pytest.mark.parametrize("test", ["def test(): pass", {"path": "t.py"}, {"path": 3, "content": "x"}])
def test_half_a_test_leaves_its_finding_blocking(test):
    (finding,) = read_findings([{"blocking": True, "text": "x", "test": test}], failed=True)
    assert (finding.blocking, finding.test) == (True, None) and "lacks a path or content" in finding.why


def test_a_reviewers_text_stays_on_its_line_and_can_be_stored():
    items = [{"blocking": False, "text": "Fine."}, {"blocking": True, "file": "a.py", "text": "\x1b[2Jx\n## y \ud800"}]
    findings = read_findings(items, failed=True)
    assert findings_text(findings) == "- blocking, unconfirmed: a.py: x ## y ?\n- Fine."
    assert json.decode(json.encode(findings), type=list[Finding]) == findings
