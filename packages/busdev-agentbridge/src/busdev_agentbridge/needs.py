"""What a runtime needs of the machine, for a caller that confines it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_URL = r"(https?://[^\s\"',]+)"
_URL_SETTING = re.compile(rf"^(?:(?!#).)*?base_?url[\"']?\s*[:=]\s*[\"']?{_URL}", re.IGNORECASE)

# `$NAME`, `${NAME}`, OpenCode's `{env:NAME}`, and the value of a setting such as `env_key` or `envKey`.
_VARIABLE = re.compile(r"""(?:\$\{?|\{env:|(?i:env_?key|_env_var|_key_env)["']?\s*[:=]\s*["'])([A-Za-z_]\w*)""")
# The keys that only buy the use of a model.
MODEL_KEYS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "DASHSCOPE_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
)


class Needs(NamedTuple):
    """The folders that it writes, the settings that it only reads, and the hosts or URLs of its model."""

    state: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    # It asks for these too, and works without them.
    side_hosts: Sequence[str] = ()
    # It installs parts of itself from the package registries of these: "node" or "python".
    ecosystems: Sequence[str] = ()
    # The variables that hold its login as it is set up. A name may have `*` in it.
    login: Sequence[str] = ()


def base_urls(env: Mapping[str, str], prefixes: str, *files: Path) -> Iterator[str]:
    """Yield the URLs of models that the user has set: in variables that start with one of `prefixes`, or in files."""
    yield from (value for name, value in env.items() if re.fullmatch(rf"({prefixes})\w*_BASE_URL", name) and value)
    for file in files:
        with suppress(OSError):
            for part in re.split(r"[\n,]", file.read_text(encoding="utf-8-sig", errors="replace")):
                yield from _URL_SETTING.findall(part)


def named_variables(*files: Path) -> Iterator[str]:
    """Yield the variables that settings files take a value from."""
    for file in files:
        with suppress(OSError):
            yield from _VARIABLE.findall(file.read_text(encoding="utf-8-sig", errors="replace"))


def unknown_agent(env: Mapping[str, str], programs: Sequence[str] = ()) -> Needs:
    """For an agent that says nothing of itself: the model vendors' keys, and the variables named after its program."""
    own = [re.sub(r"\W", "_", program).upper() + "_*" for program in programs]
    return Needs(hosts=list(base_urls(env, "")), login=[*MODEL_KEYS, *own])
