"""Readers for the values in a settings file. Each takes what people plainly mean, and refuses the rest by its key."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

from busdev_runner.errors import UsageError, did_you_mean
from busdev_runner.settings.yaml_file import BLANK

Reader = Callable[[Any, str], Any]
_TRUE = ("true", "yes", "on")
_FALSE = ("false", "no", "off")
_PLAIN_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_GROUPED_NUMBER = re.compile(r"[1-9][0-9]{0,2}([,\s][0-9]{3})+(\.[0-9]+)?")
# 1,500 is one and a half in much of the world.
_THOUSANDS_OR_DECIMAL = re.compile(r"[0-9]{1,3},[0-9]{3}")
_MULTIPLES = {"k": 1_000, "m": 1_000_000}


class WrongSetting(UsageError):
    """`key` is the setting's path, such as `executors[1].tier`, by which its line is found."""

    def __init__(self, key: str, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint or "fix it; `bus-dev doctor` checks every setting")
        self.key = key


def wrong(key: str, wanted: str) -> WrongSetting:
    return WrongSetting(key, f"{key or 'the file'} must be {wanted}")


def mapping(value: object, key: str, readers: dict[str, Reader], *, may_be_blank: bool = True) -> dict[str, Any]:
    """What each reader makes of its key's value. A key with no value is left out."""
    if not isinstance(value, dict):
        raise wrong(key, f"a mapping with keys from {', '.join(readers)}")
    found = {}
    for name, item in value.items():
        path = f"{key}.{name}" if key else name
        if name.isdecimal() and item is BLANK:  # In {a: 1,000} the comma starts a key.
            raise wrong(key, "written with no commas in its numbers, between { and }")
        if name not in readers:
            hint = did_you_mean(name, list(readers), f"the keys are {', '.join(readers)}")
            raise WrongSetting(path, f'"{path}" is not a setting', hint)
        if item is BLANK and not may_be_blank:
            raise WrongSetting(path, f"{path} has no value", "write a number, or delete the line")
        if item is not None and item is not BLANK:
            found[name] = item
    return {name: readers[name](item, f"{key}.{name}" if key else name) for name, item in found.items()}


def text(value: object, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise wrong(key, "a name")
    if "\0" in value:
        raise wrong(key, "written with no NUL character")
    return value.strip()


def items(value: object) -> list[Any]:
    """A list's items. One item needs no brackets, and neither do several with commas between them."""
    if isinstance(value, list):
        return value
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value]


def names(value: object, key: str) -> tuple[str, ...]:
    given = items(value)
    if not all(isinstance(item, str) and item.strip() for item in given):
        raise wrong(key, "a list of names, written [a, b]")
    return tuple(text(item, key) for item in given)


def one_of(choices: Collection[str]) -> Reader:
    """Where `off` is a choice, `false` and `no` mean it too."""

    def read(value: object, key: str) -> str:
        word = str(value).lower()
        if word in _FALSE and "off" in choices:
            return "off"
        if word not in choices:
            raise wrong(key, f"one of {', '.join(choices)}")
        return word

    return read


def switch(value: object, key: str) -> bool:
    word = str(value).lower()
    if word not in (*_TRUE, *_FALSE):
        raise wrong(key, "true or false")
    return word in _TRUE


def dollars(value: object, key: str) -> float:
    written = str(value).lower().removeprefix("$").removesuffix("$").removesuffix("usd").strip()
    if _THOUSANDS_OR_DECIMAL.fullmatch(written):
        readings = f"{written.replace(',', '')} or {written.replace(',', '.')}"
        raise WrongSetting(key, f"{key} is {written}, which could be {readings}", "write the one that you mean")
    return _number(value, written, key, "a number of US dollars, 0 or more, such as 2.50")


def tokens(value: object, key: str) -> float:
    written = str(value).lower().strip()
    multiple = _MULTIPLES.get(written[-1:], 1)
    if multiple > 1:
        written = written[:-1].strip()
    count = _number(value, written, key, "a number of tokens, 0 or more, such as 5000000 or 5M")
    if multiple == 1 and isinstance(count, float) and 0 < count < 1000:
        # 5.000 is five thousand in much of the world, and YAML has already made it 5.0.
        raise wrong(key, "a whole number, written with no dot")
    return count if multiple == 1 else round(count * multiple)


def _number(value: object, written: str, key: str, wanted: str) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and value >= 0:
        return value
    if _GROUPED_NUMBER.fullmatch(written):
        written = re.sub(r"[,\s]", "", written)
    if not _PLAIN_NUMBER.fullmatch(written):
        raise wrong(key, f"{wanted}, and not {str(value)[:40]!r}")
    return int(written) if written.isdecimal() and len(written) < 19 else float(written)
