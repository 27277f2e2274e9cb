"""A toolchain in a package of its own says little, and gets the defaults for the rest."""

import re
import subprocess
import sys

import pytest

from busdev_toolchains import settings_pattern

TOOLCHAIN = """
from busdev_toolchains import Command, Linter

LINTERS = (Linter("zig-fmt", "zig fmt", ("--check",)),)

def test_command(root, said):
    return Command("zig", 'zig build test "$@"') if (root / "build.zig").exists() else None
"""
PROGRAM = """
from busdev_toolchains import guess_checks, toolchains
zig = toolchains()["zig"]
print(*(check.name for check in guess_checks(".").checks), zig.reports, list(zig.cache_folders({})))
"""


def test_a_toolchain_is_found_by_its_entry_point(tmp_path):
    files = {
        "zig_tools.py": TOOLCHAIN,
        "zig_tools-1.dist-info/METADATA": "Name: zig-tools\nVersion: 1\n",
        "zig_tools-1.dist-info/entry_points.txt": "[busdev.toolchains]\nzig = zig_tools\n",
        "build.zig": "",
        ".gitlab-ci.yml": "check:\n  script: zig fmt --check .\n",
    }
    (tmp_path / "zig_tools-1.dist-info").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, env={}, capture_output=True, text=True)
    assert done.stdout == "test lint-zig-fmt None []\n", done.stderr


@pytest.mark.parametrize("name", ["pytest.ini", "vitest.config.ts", ".golangci.yml", "clippy.toml"])
def test_each_toolchain_names_its_settings(name):
    assert re.fullmatch(settings_pattern(), name)
    assert not re.fullmatch(settings_pattern(), f"my-{name}")
