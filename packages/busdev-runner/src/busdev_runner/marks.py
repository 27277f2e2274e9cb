"""What a child's environment tells a bus-dev that it starts: which locks it may join, and that it is an agent's.

For agents the marks are also entries of git's configuration, since Gemini can drop other variables.
"""

from __future__ import annotations

from collections.abc import Mapping

from busdev_gitops import config_values, with_config

LOCKS = "BUS_DEV_LOCKS"
# The person's choice of the sandbox's mode. A run sets it for its children from the flag.
SANDBOX = "BUS_DEV_SANDBOX"
_STEP = "BUS_DEV_STEP"


def lock_tokens(env: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(" ".join([env.get(LOCKS, ""), *config_values(env, "busdev.locks")]).split()))


def marked_as_agent(env: Mapping[str, str], step: str) -> dict[str, str]:
    """The environment for the agent of a step."""
    carried = with_config(with_config(env, "busdev.locks", " ".join(lock_tokens(env))), "busdev.step", step)
    return {**carried, _STEP: step}


def started_by_bus_dev(env: Mapping[str, str]) -> bool:
    """Whether this command comes from an agent that bus-dev started."""
    return bool(env.get(_STEP) or config_values(env, "busdev.step"))
