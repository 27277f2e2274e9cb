"""A path may be a `str` or a `Path`."""

from pathlib import Path

import pytest

from busdev_prompts import granted, triage_context, variables


@pytest.mark.parametrize("relative", [False, True])
def test_a_root_may_be_a_string(project, monkeypatch, relative):
    project.write({"docs/modules/a.md": "", "docs/sdd/a.md": ""})
    monkeypatch.chdir(project.root)
    root = "." if relative else str(project.root)
    assert variables(root, "app", docs_base_url=None) == variables(project.root, "app", docs_base_url=None)
    assert triage_context(root, "app").docs_root == project.root


def test_a_granted_folder_may_be_a_path():
    assert "  - /data" in granted(False, [Path("/data")])
