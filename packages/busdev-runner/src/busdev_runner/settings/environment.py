"""The run settings that the environment gives. pydantic-settings is slow to load, so import this late."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict


class _Session(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BUS_DEV_", case_sensitive=False, protected_namespaces=())

    agent: str | None = None
    model: str | None = None
    model_reasoning_effort: str | None = None
    model_verbosity: str | None = None
    timeout: str | None = None
    output_format: str | None = None


def session_settings(env: Mapping[str, str]) -> dict[str, str]:
    """The `BUS_DEV_*` run settings in `env` (not in the process's environment), by their preference names."""
    source = EnvSettingsSource(_Session)
    source.env_vars = {name.lower(): value for name, value in env.items() if value.strip()}
    return source()
