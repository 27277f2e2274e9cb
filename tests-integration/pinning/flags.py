"""The commands and their flags, as `--help` gives them."""

import re

FLAG = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*")
# No help lists these.
_UNLISTED = ("drive work", "lifecycle")


def commands(repo):
    """{command: flags}. The global flags are under the empty name."""
    found, waiting = {}, ["", *_UNLISTED]
    while waiting:
        name = waiting.pop(0)
        text = repo.ok(*name.split(), "--help").out
        options = re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE) + re.findall(r"\(also (--\S+)\)", text)
        found[name] = sorted(set(FLAG.findall(" ".join(options))) - ({"--help", "-h"} if name else set()))
        listed = "\n".join(re.findall(r"\n(?:Every day|Commands):\n((?:.+\n?)+)", text))
        waiting += [f"{name} {word}".strip() for word in re.findall(r"^  (\S+)", listed, re.MULTILINE)]
        waiting += re.findall(r"^  bus-dev (\S+ \S+)  ", text.partition("\nSee also:\n")[2], re.MULTILINE)
    return dict(sorted(found.items()))


def unplayed(found, scenarios):
    """The commands and flags that no scenario uses."""
    lines = [f" {step['run']} " for steps in scenarios.values() for step in steps if "run" in step]
    for name, flags in found.items():
        uses = [line for line in lines if f" {name}".rstrip() + " " in line]
        used = set(FLAG.findall(" ".join(uses)))
        yield from [f"{name} {flag}".strip() for flag in flags if flag not in used] if uses else [name]
