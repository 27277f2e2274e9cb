import re

import pytest

from busdev_runner.errors import UsageError
from busdev_runner.settings.keys import FORMS, form_of, key_of, variable
from busdev_runner.settings.preferences import model_segment
from busdev_runner.settings.values import seconds

SAMPLES = {"STEP": "@commit", "MODEL": "org/GPT-5.2:é[1m]", "NAME": "_A1", "MODULE": "bus-a"}


@pytest.mark.parametrize(
    ("text", "expected"), [("0", 0), ("0s", 0), ("90s", 90), ("1h30m", 5400), ("1h0m0s", 3600), ("1.5H", 5400)]
)
def test_durations(text, expected):
    assert seconds(text, "test") == expected


@pytest.mark.parametrize("text", ["", "5", "-5m", "1h30", "5 m", "1,5h", "5min", "1mm", "m", "9" * 400 + "h"])
def test_what_is_not_a_duration_is_not_guessed_at(text):
    with pytest.raises(UsageError, match="not a duration"):
        seconds(text, "test")


@pytest.mark.parametrize("name", FORMS)
def test_every_key_follows_the_shared_files_grammar_and_leads_back_to_its_form(name):
    key = key_of(FORMS[name], [SAMPLES[kind] for kind in FORMS[name].qualifiers])
    assert re.fullmatch(r"bus-dev(\.[a-z0-9_-]+)+", key)
    assert form_of(key) == FORMS[name]


def test_models_that_differ_in_punctuation_get_different_keys():
    assert len({model_segment(f"gpt-5{mark}2") for mark in ".-_:/"}) == 5


def test_a_variable_that_another_tool_stored_is_spelled_as_in_its_json():
    assert [variable(value, "key") for value in (True, 3, "")] == ["true", "3", ""]
    with pytest.raises(UsageError):
        variable("a\0b", "key")
