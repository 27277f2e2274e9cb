"""Writes the record of the bus-dev that this interpreter has into a folder. `tools/pin-release` runs it."""

import json
import pkgutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import Sandbox
from harness.sandbox import link_tools
from pinning import archive, exports, flags, replay, scenarios, states


@contextmanager
def new_sandbox():
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as tools:
        sandbox = Sandbox(Path(root), link_tools(Path(tools)))
        try:
            yield sandbox
        finally:
            sandbox.close()


def write_groups(path, groups):
    """JSON with one entry a line, so that a diff shows what changed."""
    parts = []
    for name, group in groups.items():
        if isinstance(group, dict):
            lines, brackets = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in group.items()], "{}"
        else:
            lines, brackets = map(json.dumps, group), "[]"
        parts.append(f"{json.dumps(name)}: {brackets[0]}\n  " + ",\n  ".join(lines) + f"\n{brackets[1]}")
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")


def pin_exports(folder):
    packages = sorted(module.name for module in pkgutil.iter_modules() if module.name.startswith("busdev_"))
    write_groups(folder / "exports.json", {name: exports.describe_package(name) for name in packages})


def pin_commands(folder):
    with new_sandbox() as sandbox:
        found = flags.commands(sandbox.repo())
    recorded = {}
    for name, steps in scenarios.SCENARIOS.items():
        with new_sandbox() as sandbox:
            repo = sandbox.repo()
            recorded[name] = [replay.record(repo, step) for step in steps]
    if missing := list(flags.unplayed(found, recorded)):
        sys.exit(f"add these to {scenarios.__file__}: {', '.join(missing)}")
    write_groups(folder / "flags.json", {"commands": found})
    write_groups(folder / "scenarios.json", recorded)


def pin_states(folder):
    captured, reports = {}, {}
    for name, make in states.STATES.items():
        with new_sandbox() as sandbox:
            make(states.project(sandbox))
            captured[name] = archive.capture(sandbox)
        with new_sandbox() as sandbox:
            repo = archive.restore(captured[name], sandbox)
            reports[name] = [replay.record(repo, step) for step in scenarios.reports(repo)]
    for private in (tempfile.gettempdir() + "/", sys.prefix, str(Path(__file__).parents[2])):
        holders = [
            name
            for files in captured.values()
            for name, (_, data) in files.items()
            if private.encode() in (data or b"")
        ]
        assert not holders, f"{private} is named in {holders}"
    archive.write_archive(folder / "states.tar.xz", captured)
    write_groups(folder / "reports.json", reports)


if __name__ == "__main__":
    for pin in (pin_exports, pin_commands, pin_states):
        pin(Path(sys.argv[1]))
