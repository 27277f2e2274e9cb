"""What a button does: it starts the command that a person would type, in a process that outlives the server."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from busdev_agentbridge import ProcessRef
from busdev_runner import LOCKS, MODULE_ROOT, PAUSED, Failure
from busdev_runner.agents import Attachment, keep_attachments
from busdev_web.site import Site
from busdev_workflows.commands import required_text

VERBS = ("accept", "revise", "reject", "stop", "continue")
_VERSION = 1
_TAIL_BYTES = 8000
_SIGNALLED = 128
# The shell notes the exit code, since the server may be gone by then.
_NOTING_THE_END = 'file=$1; shift; "$@"; echo $? >"$file"'


@dataclass(frozen=True)
class Action:
    name: str
    verb: str
    pending: bool
    # Once it has ended: its result, or why it failed.
    text: str = ""
    failed: bool = False
    # The revision that a failed one was given.
    typed: str = ""
    # What a failed one did all the same, such as landing the other runs.
    printed: str = ""


def start_change(site: Site, text: str, attached: Sequence[Attachment], *, accept: bool) -> int:
    """Gives the new run, once that works in the background."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [*["--accept"] * accept, *_attach_flags(Path(folder), attached)]
        done = subprocess.run(
            [*site.program, "@do", "--detach", "--json", *flags, "-"],
            input=required_text(text, "the text").encode(),
            capture_output=True,
            cwd=site.opened.root,
            env=_environment(site),
            start_new_session=True,
            check=False,
        )
    if done.returncode:
        raise Failure(_error_in(done.stderr.decode(errors="replace")))
    return int(json.loads(done.stdout)["run"])


def start_answer(site: Site, run: int, verb: str, stamp: str, text: str, attached: Sequence[Attachment]) -> str:
    """Gives the name under which `actions_of` lists it. `text` is a revision, or the reason to accept."""
    words = ["@flow", "continue", str(run)] if verb == "continue" else [f"@{verb}", str(run), f"--stamp={stamp}"]
    if verb == "revise":
        return _start(site, run, verb, [*words, "-"], required_text(text, "the revision"), attached)
    if verb == "accept" and text:
        words.append(f"--reason={required_text(text, 'the reason')}")
    return _start(site, run, verb, words)


def start_accepting(site: Site, stamps: Mapping[int, str]) -> str:
    """Land several runs together. The action is listed under the first."""
    words = ["@accept", *map(str, stamps), f"--stamp={','.join(stamps.values())}"]
    return _start(site, next(iter(stamps)), "accept", words)


def _attach_flags(folder: Path, attached: Sequence[Attachment]) -> list[str]:
    keep_attachments(folder, attached)
    return [f"--attach={path}" for path in sorted(folder.glob("*/*"))]


def _start(
    site: Site, run: int, verb: str, words: list[str], text: str = "", attached: Sequence[Attachment] = ()
) -> str:
    _folder(site, run).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="", dir=_folder(site, run)))
    words = [*words, *_attach_flags(folder, attached)]
    (folder / "in").write_bytes(text.encode())
    with (folder / "in").open("rb") as stdin, (folder / "out").open("wb") as out, (folder / "err").open("wb") as err:
        child = subprocess.Popen(
            ["/bin/sh", "-c", _NOTING_THE_END, "sh", folder / "code", *site.program, *words],
            cwd=site.opened.root,
            env=_environment(site),
            stdin=stdin,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    process = ProcessRef.of(child.pid)
    threading.Thread(target=child.wait, daemon=True).start()
    record = {"version": _VERSION, "verb": verb, "pid": process.pid, "pid_started": process.started}
    site.ledger.remember("action", f"{run}/{folder.name}", record)
    return folder.name


def actions_of(site: Site, run: int) -> list[Action]:
    """What was asked of a run through the page."""
    found = []
    for key, record in site.ledger.facts("action", f"{run}/").items():
        if record["version"] != _VERSION:
            continue
        folder, verb = _folder(site, run) / key.partition("/")[2], record["verb"]
        # Asked first: if it ends in between, its exit code is there.
        alive, code = ProcessRef(record["pid"], record["pid_started"]).alive(), _tail(folder / "code").strip()
        if not code:
            found.append(Action(folder.name, verb, alive, "" if alive else "It was cut short.", failed=not alive))
        elif int(code) in (0, PAUSED) or int(code) > _SIGNALLED:
            found.append(Action(folder.name, verb, False, _tail(folder / "out").strip()))
        else:
            typed = (folder / "in").read_text(errors="replace") if (folder / "in").exists() else ""
            error, printed = _error_in(_tail(folder / "err")), _tail(folder / "out").strip()
            found.append(Action(folder.name, verb, False, error, failed=True, typed=typed, printed=printed))
    return found


def _folder(site: Site, run: int) -> Path:
    return site.ledger.run_folder(run) / "actions"


def _environment(site: Site) -> dict[str, str]:
    inherited = {name: value for name, value in site.opened.env.items() if name != LOCKS}
    return inherited | {MODULE_ROOT: str(site.opened.root)}


def _tail(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return file.read().decode(errors="replace")


def _error_in(output: str) -> str:
    """The last error that bus-dev printed, with its hint."""
    last = re.split(r"(?m)^(?:bus-dev: )?error: ", output)[-1]
    return re.split(r"(?m)^bus-dev: ", last)[0].strip() or output.strip()
