"""The prompts of the built-in steps, assembled from the files in `templates/`.

Besides placeholders, those files have two directives, each on a line of its own: `<!-- include PART -->`, and
`<!-- if NAME -->` ... `<!-- else -->` ... `<!-- end -->`, which may nest and tests that a value is not blank.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from busdev_prompts.catalog import is_bus_module
from busdev_prompts.errors import PromptError
from busdev_prompts.reference import Reference
from busdev_prompts.rendering import bounded, quoted, render

_TEMPLATES = Path(__file__).parent / "templates"
_INCLUDE = re.compile(r"^<!-- include ([\w-]+) -->\n", re.MULTILINE)
_DIRECTIVE = re.compile(r"<!-- (?:if (\w+)|(else)|end) -->\n")

# Material that someone else wrote: its title in the prompt, and its limit in bytes.
_QUOTED = {
    "PLAN": ("PLAN.md as it stands", 32_000),
    "CURSOR_RULE": ("The Cursor rule", 64_000),
    "CHANGES": ("Files that would be staged", 32_000),
    "DIFF": ("Staged changes", 59_000),
    "RECENT_SUBJECTS": ("Recent subjects", 1_500),
    "INSTRUCTION": ("What the user asked for", 32_000),
    "FILES": ("Files at the top of the repository", 4_000),
}

_PLATFORMS = {
    "unix": "a POSIX shell script that starts with `#!/bin/sh` and `set -eu`, and works on both Linux and macOS",
    "windows": "a Windows batch file for `cmd.exe /C` that starts with `@echo off` and fails with `exit /b`",
    "windows-ps1": "a PowerShell script that sets `$ErrorActionPreference = 'Stop'` and checks `$LASTEXITCODE`",
}


def builtin_prompt(
    name: str,
    variables: Mapping[str, str],
    *,
    reference: Reference | None = None,
    material: Mapping[str, str] | None = None,
) -> str:
    """Return the finished prompt `name`. With no `reference`, it works from the repository's own documents."""
    path = _TEMPLATES / f"{name}.md"
    if not path.is_file():
        known = ", ".join(sorted(template.stem for template in _TEMPLATES.glob("*.md")))
        raise PromptError(f'there is no built-in prompt "{name}"', hint=f"the prompts are {known}")
    values = {**variables, **_site_values(variables, reference), **_material_values(material or {})}
    return finished(assembled(name), values, name)


def granted(network: bool, folders: Sequence[str | Path]) -> str:
    """Return what must follow a built-in prompt where the user has lifted its limits; empty if they have not."""
    values = {"NETWORK": "yes" * network, "FOLDERS": "\n".join(f"  - {folder}" for folder in folders)}
    return finished(assembled("parts/granted"), values, "granted") if network or folders else ""


def assembled(name: str) -> str:
    """Return a template with its parts included."""
    return _INCLUDE.sub(lambda part: assembled(f"parts/{part[1]}"), _read(_TEMPLATES / f"{name}.md"))


def finished(template: str, values: Mapping[str, str], name: str) -> str:
    """Return the prompt, with its choices made and its placeholders filled."""
    return render(_chosen(template, values), values, source=f"built-in prompt {name}").rstrip("\n") + "\n"


def _chosen(template: str, values: Mapping[str, str]) -> str:
    kept = []
    conditions: list[bool] = []
    for line in template.splitlines(keepends=True):
        directive = _DIRECTIVE.fullmatch(line)
        if directive is None:
            if all(conditions):
                kept.append(line)
        elif directive[1]:
            conditions.append(bool(values.get(directive[1], "").strip()))
        elif directive[2]:
            conditions[-1] = not conditions[-1]
        else:
            conditions.pop()
    return "".join(kept)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _site_values(variables: Mapping[str, str], reference: Reference | None) -> dict[str, str]:
    bus_module = is_bus_module(variables.get("MODULE_NAME", ""))
    pages = [
        f"- {url} ({f'local copy: {path}' if path else 'no copy: it could not be fetched'})"
        for url, path in (reference.pages if reference else ())
    ]
    # Without a docs site, these would only point the agent at another project's pages and conventions.
    foreign = () if reference or bus_module else ("_URL", "E2E_SCRIPT", "E2E_SCRIPT_PATH")
    return {
        "REFERENCE": "\n".join(pages),
        "EXAMPLE": "{{MODULE_NAME}}",
        "BUS_MODULE": "yes" if reference and bus_module else "",
        "CATALOG": "\n".join(
            f"- {key} (now: {value})" for key, value in variables.items() if value and not key.endswith(foreign)
        ),
    }


def _material_values(material: Mapping[str, str]) -> dict[str, str]:
    values = dict(material)
    for key, (title, limit) in _QUOTED.items():
        if material.get(key, "").strip():
            # In a diff, a changed line end may be the whole change.
            text = material[key] if key == "DIFF" else material[key].replace("\r\n", "\n")
            values[key] = quoted(title, bounded(text, limit)).rstrip("\n")
    if "PLATFORM" in material:
        values["PLATFORM"] = _PLATFORMS.get(material["PLATFORM"], material["PLATFORM"])
    return values
