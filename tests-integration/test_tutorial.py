"""docs/tutorial.md, typed command by command into the shell that it has the reader start."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.markdown import code_blocks

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/tutorial.md"


def commands():
    """Each command of the page, with the output that is shown under it."""
    for block in code_blocks(PAGE, "console"):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = entry.partition("\n")
            yield command, shown


def shows(output, shown):
    """`...` alone on a line stands for any lines, and within a line for any text. The output may go on."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return bool(re.match(pattern, output)) if shown else not output


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("one\n", True), ("...\nt...e\n", True), ("two\n", False), ("one\nthree\n", False), ("on\n", False), ("", False)],
)
def test_only_dots_leave_output_out(shown, expected):
    assert shows("one\ntwo\nthree\n", shown) is expected


def test_each_command_prints_what_the_tutorial_shows(sandbox):
    set_up, shell = code_blocks(PAGE, "sh")[0].replace("/tmp/", f"{sandbox.root}/").splitlines()
    program, *options = shlex.split(set_up)
    assert program == "tools/demo"
    # tools/demo installs the packages and then starts this script. Here they are installed already.
    subprocess.run([sys.executable, ROOT / "tools/support/demo.py", *options], env=sandbox.env, check=True)

    for command, shown in commands():
        typed = f"exec 2>&1; {{ {command}; }} </dev/null\n"
        done = subprocess.run([shell], input=typed, env=sandbox.env, stdout=subprocess.PIPE, encoding="utf-8")
        assert done.returncode == 0 and shows(done.stdout, shown), f"$ {command}\n{done.stdout}"

    project = sandbox.folder("tutorial/greeter")
    assert {"Add a farewell", "Greet in Finnish"} <= set(project.subjects())
    assert (project.git("branch"), project.status()) == ("* main", [])
