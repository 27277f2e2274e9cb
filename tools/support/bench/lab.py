"""A scratch folder with a home and a PATH of its own, where commands are timed."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Lab:
    def __init__(self, root: Path, peers: Path) -> None:
        self.root, self.peers = root, peers
        self.write(root, {"home/.gitconfig": "[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n"})
        (root / "bin").mkdir()
        # Only these, so that no real agent can be found.
        for name in ("git", "node", "sh", "sleep", "cat", "cp", "yes", "head"):
            (root / "bin" / name).symlink_to(shutil.which(name) or name)
        for name in ("bus-dev", "pre-commit"):
            (root / "bin" / name).symlink_to(Path(sys.executable).with_name(name))
        self.env = {"HOME": str(root / "home"), "PATH": str(root / "bin"), "LANG": "C.UTF-8", "TMPDIR": str(root)}

    def write(self, folder: Path, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
            if text.startswith("#!"):
                (folder / name).chmod(0o755)

    def repo(self, name: str, files: Mapping[str, str]) -> Path:
        folder = self.root / name
        self.write(folder, files)
        if len(files) > 100:
            time.sleep(1.1)  # Git rereads a file that is as new as the index, which would flatter every ratio to it.
        for command in ("init -q", "add -A", "commit -qm Start"):
            self.once(folder, ["git", *command.split()])
        return folder

    def once(self, folder: Path, command: Command, *, code: int = 0) -> Cost:
        report = self.root / "report"
        measured = [sys.executable, "-IS", Path(__file__).with_name("measure.py"), report, *command]
        with (self.root / "output").open("wb") as output:
            subprocess.run(
                measured, cwd=folder, env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=True
            )
        ended, seconds, megabytes = report.read_text().split()
        if int(ended) != code:
            sys.exit(f"{' '.join(map(str, command))} exited {ended}:\n{self.output()[-2000:]}")
        return Cost(float(seconds), float(megabytes))

    def bare_start(self) -> Cost:
        """The interpreter that runs bus-dev, with nothing to do."""
        return self.once(self.root, [sys.executable, "-c", "pass"])

    def peer(self, name: str) -> Path:
        return self.peers / name / "node_modules/.bin" / name

    def output(self) -> str:
        """What the last command printed."""
        return (self.root / "output").read_text()

    def expect(self, text: str, count: int = 1) -> None:
        """A command that did less than its work must not be timed."""
        if self.output().count(text) < count:
            sys.exit(f"expected {text!r} {count} times in:\n{self.output()[-2000:]}")


def medians(rounds: int, *trials: Callable[[], Cost]) -> list[Cost]:
    """After one round to warm up, the trials take turns, so that a busy moment hits them alike."""
    results = [[trial() for trial in trials] for _ in range(rounds + 1)][1:]
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*results, strict=True)]
