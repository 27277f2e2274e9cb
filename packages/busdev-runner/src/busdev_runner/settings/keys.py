"""The preferences that `set` writes: how each key is spelled, and what its value may be."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from busdev_runner.errors import UsageError
from busdev_runner.settings.preferences import model_segment, selector_segment
from busdev_runner.settings.values import valid
from busdev_tokens import OPERATIONS, validate_token

NAMESPACE = "bus-dev."


class Form(NamedTuple):
    """`set NAME QUALIFIER... VALUE` stores the value of `setting` under `bus-dev.FAMILY.QUALIFIER...`."""

    family: str
    qualifiers: tuple[str, ...]
    setting: str
    about: str


_EFFORT, _VERBOSITY = "model_reasoning_effort", "model_verbosity"
FORMS = {
    "agent": Form("agent", (), "agent", "The runtime"),
    "model": Form("model", (), "model", "The model"),
    "model-reasoning-effort": Form(_EFFORT, (), _EFFORT, "How hard the model thinks"),
    "model-verbosity": Form(_VERBOSITY, (), _VERBOSITY, "How much the model says"),
    "output-format": Form("output_format", (), "output_format", "Readable text, or the agent's raw stream"),
    "timeout": Form("timeout", (), "timeout", "The limit for an agent step or a check"),
    "sandbox": Form("sandbox", (), "sandbox", "Whether to confine agents and checks, unless a project requires it"),
    "sandbox-env": Form("sandbox_env", (), "names", "Variables that agents and checks get, though they look secret"),
    "agent-for": Form("agent_for", ("STEP",), "agent", "The runtime of one step"),
    "model-for": Form("model_for", ("STEP",), "model", "The model of one step"),
    "model-reasoning-effort-for": Form(f"{_EFFORT}_for", ("STEP",), _EFFORT, "The effort of one step"),
    "model-verbosity-for": Form(f"{_VERBOSITY}_for", ("STEP",), _VERBOSITY, "The verbosity of one step"),
    "model-reasoning-effort-for-model": Form(f"{_EFFORT}_for_model", ("MODEL",), _EFFORT, "The effort of one model"),
    "model-verbosity-for-model": Form(f"{_VERBOSITY}_for_model", ("MODEL",), _VERBOSITY, "The verbosity of one model"),
    "env-for": Form("env_for", ("STEP", "NAME"), "env", "An environment variable of one step"),
    "allow-dirs-for": Form("allowed_dirs_for", ("STEP",), "dirs", "More folders that a step's agent may write to"),
    "allow-dirs-for-module": Form("allowed_dirs_for_module", ("MODULE", "STEP"), "dirs", "The same, in one module"),
}


def key_of(form: Form, qualifiers: Sequence[str]) -> str:
    """The key for a form's qualifiers, as a user types them."""
    segments = (_SEGMENTS[kind](word) for kind, word in zip(form.qualifiers, qualifiers, strict=True))
    return NAMESPACE + ".".join([form.family, *segments])


def form_of(key: str) -> Form | None:
    """The form that writes a stored key."""
    family, *rest = key.removeprefix(NAMESPACE).split(".")
    fits = (form for form in FORMS.values() if form.family == family and bool(rest) == bool(form.qualifiers))
    return next(fits, None)


def checked(form: Form, value: object, source: str) -> str | list[str]:
    """`value` as it is stored, if the form may have it."""
    if form.setting == "dirs":
        return folders(value, source)
    if form.setting == "names":
        return variable_names(value, source)
    if form.setting == "env":
        return variable(value, source)
    text = valid(form.setting, value, source)
    if form.setting != "agent":
        return text
    from busdev_agentbridge import runtime_names

    if text.lower() not in runtime_names():
        raise UsageError(f'"{text}" ({source}) is not a runtime', f"use one of {', '.join(runtime_names())}")
    return text.lower()


def folders(value: object, source: str) -> list[str]:
    """An array of folders, or a string that holds one."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not isinstance(value, list) or not all(
        isinstance(one, str) and one.strip() and "\0" not in one for one in value
    ):
        hint = "name each with `bus-dev set allow-dirs-for STEP DIR...`; none may be empty"
        raise UsageError(f"the value of {source} is not a list of folders", hint)
    return value


def variable_names(value: object, source: str) -> list[str]:
    """A list of names, or a string in which spaces or commas part them. `*` stands for any characters."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    names = text.replace(",", " ").split()
    if not all(re.fullmatch(r"[\w*.:/@-]+", name) for name in names):
        # The message leaves out what was written, which may be NAME=secret.
        raise UsageError(f"{source} takes only the names of variables", "write API_KEY or AWS_*, with no $ or value")
    return names


def variable(value: object, source: str) -> str:
    """The value of an environment variable. Another tool may have stored a number or a boolean."""
    text = value if isinstance(value, str) else json.dumps(value)
    if "\0" in text or "=" in source:
        raise UsageError(f"{source} cannot be an environment variable", f"`bus-dev unset {source}` removes it")
    return text


def _step(selector: str) -> str:
    if selector.startswith("@") and selector[1:] not in OPERATIONS:
        raise UsageError(f'"{selector}" is not a built-in step', f"@ goes before one of {', '.join(OPERATIONS)}")
    validate_token(selector)
    return selector_segment(selector)


def _spelled(pattern: str, what: str, rule: str) -> Callable[[str], str]:
    def segment(word: str) -> str:
        if not re.fullmatch(pattern, word):
            raise UsageError(f'"{word}" is not {what}', rule)
        return word.lower()

    return segment


_SEGMENTS: dict[str, Callable[[str], str]] = {
    "STEP": _step,
    "MODEL": lambda model: model_segment(valid("model", model, "MODEL")),
    "NAME": _spelled(r"[A-Z_][A-Z0-9_]*", "the name of a variable", "use A-Z, 0-9 and _, with no digit first"),
    "MODULE": _spelled(r"[a-z][a-z0-9_-]*", "the name of a module", "use a-z, 0-9, - and _, with a letter first"),
}
