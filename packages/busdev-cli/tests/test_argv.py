import shlex

import pytest
from hypothesis import given, settings, strategies as st

from busdev_cli.argv import parse
from busdev_cli.flags import Flags
from busdev_runner.errors import UsageError
from busdev_runner.flags import Value


def split(argv, flags):
    """The global flags, and the words with the command's own flags after them."""
    flags, line = parse(argv, flags)
    return flags, [*line.words, *(f"{flag.name}={flag.value}" for flag in line.flags)]


@pytest.mark.parametrize(
    ("line", "options", "words"),
    [
        ("plan -vv work --agent=codex", {"verbose": 2, "agent": "codex"}, "plan work"),
        ("-qfJSON list", {"quiet": True, "format": "json"}, "list"),
        ("-f json retry -f fix test", {"format": "json"}, "retry test -f=fix"),
        ("each --skip a retry -ffix test --json", {"format": "json"}, "each retry test --skip=a -f=fix"),
        ("each -- retry -f fix test --json", {}, "each retry -f fix test --json"),
        ("-q -- retry -f fix test", {"quiet": True}, "retry test -f=fix"),
        ("task create retry -f json", {"format": "json"}, "task create retry"),
        ("commit -m '-v is gone'", {"message": "-v is gone"}, "commit"),
        ("task add f --title -q", {}, "task add f --title=-q"),
        ("set env-for test FLAGS -v -q", {"quiet": True}, "set env-for test FLAGS -v"),
        ("-- -V", {}, "-V"),
        ("set model -- -V", {}, "set model -V"),
        ("--model a --model b work", {"model": "b"}, "work"),
    ],
)
def test_global_flags_are_taken_from_anywhere_but_a_commands_own_values(line, options, words):
    assert split(shlex.split(line), Flags()) == (Flags(**options), words.split())


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["-v", "-q", "-f", "-C", "--", "-", "retry", "json", "--title"]) | st.text("-vqf=a")))
def test_any_command_line_is_split_or_refused_and_no_word_is_invented(argv):
    try:
        words = parse(argv, Flags())[1].words
    except UsageError as error:
        assert error.hint
    else:
        assert all(word in argv or any(typed.endswith(word[1:]) for typed in argv) for word in words)


@pytest.mark.parametrize(
    "line", ["script generate t run pytest -q", "each action generate t --platform unix pytest --timeout 5"]
)
def test_a_flag_within_an_unquoted_instruction_is_refused_and_not_dropped(line):
    with pytest.raises(UsageError, match="part of the instruction"):
        split(line.split(), Flags())


@pytest.mark.parametrize(
    "line", ["action generate t -q run it", "script generate t --platform unix -q go", "action generate t 'Run it' -q"]
)
def test_a_flag_beside_an_instruction_is_a_flag(line):
    assert split([*shlex.split(line), "--agent", "codex"], Flags())[0] == Flags(quiet=True, agent="codex")


def test_a_value_is_never_a_flag():
    assert split(["task", "create", Value("-oREADME.md")], Flags()) == (Flags(), ["task", "create", "-oREADME.md"])
