"""The oldest Git that is supported, and a new one, on the tests whose result depends on the version."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.bootstrap import ROOT

TESTS = (
    "packages/busdev-gitops/tests/test_git_settings.py",
    "packages/busdev-gitops/tests/test_hook_runner.py",
    "tests-integration/test_side_by_side.py",
    "tests-integration/test_sparse.py",
)


@pytest.mark.parametrize(
    "folder", os.environ["PROJECT_GITS"].split(os.pathsep), ids=lambda path: Path(path).parents[1].name
)
def test_another_version_of_git(folder, tmp_path):
    (tmp_path / "git").symlink_to(Path(folder, "git"))
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}
    version = subprocess.run(["git", "--version"], env=env, capture_output=True, text=True, check=True).stdout
    assert Path(folder).parents[1].name.replace("-", " version ") in version
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", *TESTS]
    assert subprocess.run(command, cwd=ROOT, env=env, check=False).returncode == 0
