"""Records the commands and states of this interpreter's bus-dev in a folder. `tools/pin-release` runs it."""

import os
import re
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import Sandbox
from harness.sandbox import link_tools
from pinning import archive, change_states, flags, replay, scenarios, states
from pinning.writing import write_groups


@contextmanager
def new_sandbox():
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as tools:
        sandbox = Sandbox(Path(root), link_tools(Path(tools)))
        try:
            yield sandbox
        finally:
            sandbox.close()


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
    captured = {}
    reports = {}
    for name, make in (states.STATES | change_states.STATES).items():
        with new_sandbox() as sandbox:
            make(sandbox)
            captured[name] = archive.capture(sandbox)
        with new_sandbox() as sandbox:
            repo = archive.restore(captured[name], sandbox)
            reports[name] = [replay.record(repo, step) for step in scenarios.reports(repo)]
    archive.write_archive(folder / "states.tar.xz", captured)
    write_groups(folder / "reports.json", reports)


def refuse_own_paths(folder):
    """End with an error if the record names a folder of this machine."""
    own = (tempfile.gettempdir(), sys.prefix, sys.base_prefix, Path.home(), Path(__file__).parents[2])
    # A path that only ends like one of them, such as the sandbox's own tmp, does not count.
    pattern = re.compile(rb"(?<![\w@>.])(?:%s)/" % b"|".join(re.escape(os.fsencode(path)) for path in own))
    texts = [(path.name, path.read_bytes()) for path in folder.glob("*.json")]
    for state, files in archive.read_archive(folder / "states.tar.xz").items():
        texts += [(f"{state}/{name}", data) for name, data in archive.contents(files)]
    if holders := [f"{name} has {os.fsdecode(found[0])}" for name, data in texts if (found := pattern.search(data))]:
        sys.exit("the record names folders of this machine:\n" + "\n".join(holders))


if __name__ == "__main__":
    for pin in (pin_commands, pin_states, refuse_own_paths):
        pin(Path(sys.argv[1]))
