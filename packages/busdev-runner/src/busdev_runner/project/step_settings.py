"""The settings of one step, each with its source. The order of sources is all here."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from busdev_runner.settings.keys import folders, variable, variable_names
from busdev_runner.settings.preferences import below, model_segment, read_preferences, selector_segment
from busdev_runner.settings.values import SELECTORS, seconds, valid
from busdev_runner.workspace import Workspace

_DEFAULTS = {"timeout": "60m", "output_format": "text"}
_TUNING = ("model_reasoning_effort", "model_verbosity")
PASSED_VARIABLES = "BUS_DEV_SANDBOX_ENV"
NAMES = ("model", *_TUNING, "timeout", "output_format")


class Setting(NamedTuple):
    source: str
    value: str


class StepSettings:
    """`token` is the step's name, or None for the settings that hold where no step has its own."""

    def __init__(self, workspace: Workspace, token: str | None, *, builtin: bool) -> None:
        self._workspace = workspace
        self._stored = read_preferences(workspace.env)
        selectors = [] if token is None else [f"@{token}", token] if builtin else [token]
        # A person or another tool may have written `@commit` into a key as it is typed.
        self._selectors = list(dict.fromkeys(key for one in selectors for key in (selector_segment(one), one)))

    def agents(self) -> list[Setting]:
        """The choices of agent that can take effect, the strongest first: a disabled runtime gives way to the next."""
        may_give_way = self._workspace.env.get("BUS_AGENT_ENABLE") or self._workspace.env.get("BUS_AGENT_DISABLE")
        found = []
        for choice in self.every_agent():
            found.append(choice)
            if choice.value not in SELECTORS and not may_give_way:
                break
        return found

    def every_agent(self) -> Iterator[Setting]:
        """The choices of agent, also those that a stronger one overrides."""
        return (Setting(source, valid("agent", value, source)) for source, value in self._candidates("agent", None))

    def get(self, name: str, model: str | None = None) -> Setting | None:
        """The effective value of one of NAMES. Effort and verbosity can depend on the `model`."""
        for source, value in self._candidates(name, model):
            return Setting(source, valid(name, value, source))
        return Setting("default", _DEFAULTS[name]) if name in _DEFAULTS else None

    def value(self, name: str, model: str | None = None) -> str | None:
        setting = self.model() if name == "model" else self.get(name, model)
        return setting and setting.value

    def model(self) -> Setting:
        return self.get("model") or Setting("default", "auto")

    def timeout(self) -> float | None:
        return seconds(self.value("timeout") or "0", "timeout") or None

    def validate(self) -> None:
        """Raise for any effective value that is wrong."""
        model = self.value("model")
        for name in NAMES:
            self.get(name, model)
        self.environment()
        self.passed_variables()
        self.allowed_dirs()

    def environment(self) -> dict[str, Setting]:
        """What `set env-for` adds to the step's environment."""
        found = {}
        for selector in reversed(self._selectors):
            prefix = f"bus-dev.env_for.{selector}."
            for name, value in below(self._stored, prefix).items():
                if "." not in name:
                    found[name.upper()] = Setting(prefix + name, variable(value, prefix + name))
        return found

    def passed_variables(self) -> list[str]:
        """The names that the person lets through to agents and checks. These add up, and to the project's too."""
        key = "bus-dev.sandbox_env"
        for_session = variable_names(self._workspace.env.get(PASSED_VARIABLES, ""), PASSED_VARIABLES)
        return list(dict.fromkeys([*for_session, *variable_names(self._stored.get(key) or "", key)]))

    def allowed_dirs(self) -> list[Setting]:
        """The folders outside the module that the agent may write to: those for every module, then this one's."""
        if not self._workspace.is_module:
            return []
        found = []
        for family in ("allowed_dirs_for", f"allowed_dirs_for_module.{self._workspace.name}"):
            keys = [key for selector in self._selectors if (key := f"bus-dev.{family}.{selector}") in self._stored]
            for key in keys[:1]:
                found += [Setting(key, str(self._resolved(folder))) for folder in folders(self._stored[key], key)]
        return found

    def _resolved(self, folder: str) -> Path:

        if folder.partition("/")[0] == "~":
            folder = self._workspace.env.get("HOME", "~") + folder[1:]
        return Path(os.path.realpath(self._workspace.root / folder))

    @cached_property
    def _session(self) -> dict[str, str]:
        if not any(f"BUS_DEV_{name.upper()}" in self._workspace.env for name in ("agent", *NAMES)):
            return {}
        from busdev_runner.settings.environment import session_settings

        return session_settings(self._workspace.env)

    def _candidates(self, name: str, model: str | None) -> Iterator[tuple[str, object]]:
        if flag := getattr(self._workspace.options, name, None):
            yield f"--{name}", flag
        if name in self._session:
            yield f"BUS_DEV_{name.upper()}", self._session[name]
        if name == "agent" and self._workspace.env.get("BUS_AGENT", "").strip():
            yield "BUS_AGENT", self._workspace.env["BUS_AGENT"]
        spellings = (model_segment(model), model) if model and name in _TUNING else ()
        keys = [f"bus-dev.{name}_for_model.{spelling}" for spelling in spellings]
        if name in ("agent", "model", *_TUNING):
            keys += [f"bus-dev.{name}_for.{selector}" for selector in self._selectors]
        keys += [f"bus-dev.{name}", f"bus-agent.{'runtime' if name == 'agent' else name}"]
        yield from ((key, self._stored[key]) for key in keys if self._stored.get(key) not in (None, ""))
