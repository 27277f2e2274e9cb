"""docs/commands.md and shell completion against the commands that the program has."""

import re
from pathlib import Path

from busdev_cli.command_table import COMMANDS, load
from busdev_cli.flags import LONG, SHORT
from busdev_runner.declaration import DECLARED, flags_of

PAGE = (Path(__file__).parents[1] / "docs" / "commands.md").read_text("utf-8")
LIBRARY = Path(__file__).parents[1] / "packages/busdev-workflows/README.md"
LIFECYCLE = LIBRARY.read_text("utf-8").partition("## The `lifecycle` commands")[2]
FLAG = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")


def commands():
    """Each command that is offered, with its own options."""
    names = [name for entry in COMMANDS for name in load(entry) if not DECLARED[name].hidden]
    return {name: set(flags_of(DECLARED[name].function)) for name in names}


def first_cells(text):
    return re.findall(r"^\| (`.*?`) \| ", text, re.MULTILINE)


def test_the_reference_has_exactly_the_commands_and_their_options():
    real, documented = commands(), {}
    for usage in first_cells(PAGE.partition("## Running steps")[2] + LIFECYCLE):
        words = usage.strip("`").split()
        name = " ".join(words[:2]) if " ".join(words[:2]) in real else words[0]
        documented.setdefault(name, set()).update(FLAG.findall(usage))
    assert documented == real


def test_the_reference_has_exactly_the_global_flags():
    documented = FLAG.findall(" ".join(first_cells(PAGE.partition("## Exit codes")[0])))
    assert set(documented) == {*LONG, *SHORT}


def test_completion_offers_every_command_and_option(repo):
    def offered(*words):
        return set(repo.ok("--", "@completion", "words", *words).out.split())

    for name, options in commands().items():
        *before, last = name.split()
        assert last in offered(*before, "="), name
        assert options <= offered(*before, last, "=-"), name


def test_help_leaves_out_what_only_flows_need(repo):
    assert "lifecycle" not in repo.ok("--help").out and "precheck" in repo.ok("help", "lifecycle").out
