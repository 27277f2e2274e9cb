import os

import pytest

from busdev_tasks import Store, TaskError, check, transition

PATH = "docs/tasks/0001_one.md"
FAULTY = """\
---
name: One
status: todo
depends: [2]
estimate_hours: soon
---
### Background
See [the notes](notes.md).
### Background
### Acceptance Criteria
- [ ] It works.
### More
- [ ] It is fast. verify: `test`
### Q&A
- [ ] Which one?
"""


def codes(store):
    return [finding.code for report in check(store, "task") for finding in report.findings]


def test_a_second_check_reads_no_text_and_finds_what_a_check_of_each_file_does(store, put, monkeypatch):
    put(PATH, FAULTY)
    put("docs/tasks/0003_three.md", "---\nname: Three\nstatus: testing\n---\n### Solution\nSomewhere.\n")
    put("docs/tasks/0004_four.md", "\ufeff---\r\nname: Four\r\nstatus: done\r\n---\r\n")
    put("docs/tasks/0005_broken.md", "No front matter")
    each = [report for task in "1345" for report in check(store, "task", task)]
    assert check(store, "task") == each

    monkeypatch.setattr(Store, "read", lambda *_: pytest.fail("a file was parsed again"))

    assert check(store, "task") == each
    assert set(codes(store)) == {
        *("duplicate-section", "hidden-criteria", "section", "questions", "estimate", "key", "dangling-link"),
        *("location", "unverified", "unreadable"),
    }


def test_it_sees_an_edit_that_keeps_size_and_time(store, put):
    path = put(PATH, FAULTY)
    assert "questions" in codes(store)
    before = path.stat()

    path.write_text(FAULTY.replace("[ ] Which", "[x] Which"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert "questions" not in codes(store)


def test_it_sees_changes_outside_a_file(store, put):
    put(PATH, FAULTY)
    assert "dangling-link" in codes(store)

    put("notes.md", "")
    put("docs/tasks/0001_twin.md", FAULTY)

    assert "dangling-link" not in codes(store)
    assert codes(store).count("duplicate-id") == 2


def test_a_transition_does_not_rest_on_the_cache(store, put, monkeypatch):
    put(PATH, "---\nname: One\nstatus: backlog\n---\n### Background\n### Acceptance Criteria\n### Design\n### Plan\n")
    with monkeypatch.context() as patch:
        patch.setattr("busdev_tasks.files.document.Document.has_content", lambda *_: True)
        check(store, "task")

    with pytest.raises(TaskError, match="Background"):
        transition(store, "task", "1", "todo")
