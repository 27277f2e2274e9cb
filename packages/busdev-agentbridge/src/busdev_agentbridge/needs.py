"""What a runtime needs of the machine, for a caller that confines it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_URL = r"(https?://[^\s\"',]+)"
_URL_SETTING = re.compile(rf"^(?:(?!#).)*?base_?url[\"']?\s*[:=]\s*[\"']?{_URL}", re.IGNORECASE)
# Where an agent finds what its key helpers printed. It exists only in the sandbox.
HELPER_OUTPUT = Path("/run/busdev-keys")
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


class Checkout(NamedTuple):
    """The user's own checkout, even when the agent works in a worktree."""

    root: Path
    # The folder in it that the work is about.
    folder: Path
    # Where the agent works: that folder, or the same one in a worktree.
    workplace: Path
    # Whether Git ignores a file. Any other file there may be an agent's work, and so decides nothing.
    ignores: Callable[[Path], bool] = lambda _: False


class Obstacle(NamedTuple):
    """Why the runtime cannot work in a sandbox as it is set up, and the command that helps."""

    problem: str
    remedy: str


class Login(NamedTuple):
    """The kind of login that a runtime is set up to use, in words that hold no secret."""

    kind: str
    # What to do, if the login was not found or may not work.
    remedy: str | None = None


class Needs(NamedTuple):
    """What a sandbox has to give a runtime. The README explains each field."""

    state: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    side_hosts: Sequence[str] = ()
    ecosystems: Sequence[str] = ()
    login: Sequence[str] = ()
    private: Sequence[Path] = ()
    sessions: Sequence[Path] = ()
    login_files: Sequence[Path] = ()
    copies: Sequence[Path] = ()
    stand_ins: Mapping[Path, bytes] = {}
    helpers: Mapping[Path, str] = {}
    variables: Mapping[str, str] = {}
    proxy: Mapping[str, str] = {}
    unshown: Sequence[Path] = ()
    obstacles: Sequence[Obstacle] = ()
    found_logins: Sequence[Login] = ()


def combined(*parts: Needs) -> Needs:
    """Add needs up. In a mapping, the later part decides."""
    fields: list[Any] = []
    for values in zip(Needs(), *parts, strict=True):
        if isinstance(values[0], Mapping):
            fields.append({key: item for value in values for key, item in value.items()})
        else:
            fields.append(list(dict.fromkeys(item for value in values for item in value)))
    return Needs(*fields)


def base_urls(env: Mapping[str, str], prefixes: str, *files: Path) -> Iterator[str]:
    """Yield the URLs of models that the user has set: in variables that start with one of `prefixes`, or in files."""
    yield from (value for name, value in env.items() if re.fullmatch(rf"({prefixes})\w*_BASE_URL", name) and value)
    for file in files:
        with suppress(OSError):
            for part in re.split(r"[\n,]", file.read_text(encoding="utf-8-sig", errors="replace")):
                yield from _URL_SETTING.findall(part)


def unknown_agent(env: Mapping[str, str], programs: Sequence[str] = ()) -> Needs:
    """For an agent that says nothing of itself: the model vendors' keys, and the variables named after its program."""
    own = [re.sub(r"\W", "_", program).upper() + "_*" for program in programs]
    return Needs(hosts=list(base_urls(env, "")), login=[*MODEL_KEYS, *own])
