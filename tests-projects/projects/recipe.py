"""What the tests need to know of a project."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Change:
    """Files to write and shell lines to run, as an agent with no network would; and the proof's command line."""

    write: dict[str, str] = field(default_factory=dict)
    shell: str = ":"
    proof: str = "test"


@dataclass(frozen=True)
class Recipe:
    name: str
    # Shell lines, run in an empty folder: `fetch` before the first commit, `set_up` after it.
    fetch: str
    set_up: str
    # Code and a new test file; the same with a new dependency; code alone, which fails the tests that exist.
    good: Change
    dependency: Change
    broken: Change
    # Written after `fetch`.
    files: dict[str, str] = field(default_factory=dict)
    # `{folder}` stands for the folder that holds the checkout.
    env: dict[str, str] = field(default_factory=dict)
