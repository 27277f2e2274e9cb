"""Sets up what the tools need in the ignored /.tools folder, starting from nothing but python3."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
_PYTHONS = ("python3", "python3.13", "python3.12", "python3.11")
_SUPPORTED = "import sys; sys.exit(sys.version_info < (3, 11))"
# A caller's own environment must not become the target of an install.
_FOREIGN = ("VIRTUAL_ENV", "CONDA_PREFIX", "HATCH_ENV", "HATCH_ENV_ACTIVE", "PYTHONHOME", "PYTHONPATH")


def fail(message: str, hint: str | None = None) -> NoReturn:
    """End the script with an error."""
    sys.exit(f"{sys.argv[0]}: error: {message}" + (f"\nhint: {hint}" if hint else ""))


def run(*argv: str | Path, hint: str | None = None, **options: Any) -> str:
    """Run a command that has to succeed. Gives its output if that was captured."""
    done = subprocess.run(argv, text=True, check=False, **options)
    if done.returncode:
        fail(f"`{shlex.join(map(str, argv))}` ended with exit code {done.returncode}", hint)
    return (done.stdout or "").strip()


def base_python() -> str:
    """An interpreter that is new enough. The one that runs this script may not be."""
    for candidate in filter(None, (sys.executable, *map(shutil.which, _PYTHONS))):
        if subprocess.run([candidate, "-c", _SUPPORTED], capture_output=True, check=False).returncode == 0:
            return candidate
    fail("Python 3.11 or later was not found on PATH", "install it, then run this again")


@contextlib.contextmanager
def installing(name: str, *wanted: str) -> Iterator[Path | None]:
    """Give an empty folder in /.tools to fill, or None if it already holds what is wanted."""
    folder = TOOLS / name
    # What is installed names its own place, so it cannot be moved.
    stamp = "\n".join([str(folder.resolve()), *wanted])
    with _turn(name):
        if (folder / "installed").is_file() and (folder / "installed").read_text() == stamp:
            yield None
            return
        print(f"Installing {', '.join(wanted)} into {folder.relative_to(ROOT)}", file=sys.stderr, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        yield folder
        (folder / "installed").write_text(stamp)


def programs(name: str, *requirements: str) -> Path:
    """The bin folder of a virtual environment that holds these packages."""
    with installing(name, *requirements) as folder:
        if folder:
            run(base_python(), "-m", "venv", folder, hint="on Debian and Ubuntu, install python3-venv")
            run(folder / "bin/python", "-m", "pip", "install", "-qq", *requirements)
    return TOOLS / name / "bin"


def conda_programs(name: str, *packages: str) -> Path:
    """The bin folder of an environment that holds these packages from conda-forge."""
    with installing(name, *packages) as folder:
        if folder:
            if not shutil.which("micromamba"):
                fail(f"{', '.join(packages)} cannot be installed without micromamba", "install micromamba")
            run("micromamba", "create", "-qy", "-p", folder / "env", "-c", "conda-forge", *packages, stdout=sys.stderr)
    return TOOLS / name / "env/bin"


def hatch_programs() -> Path:
    """The folder with hatch and uv."""
    return programs("hatch", "hatch>=1.16,<2")


def hatch(*argv: str | Path, python: str | None = None, lowest: bool = False) -> int:
    """Run a command in the workspace's environment, and give its exit code."""
    return subprocess.run([hatch_programs() / "hatch", "run", *map(_literal, argv)], **_in(python, lowest)).returncode


def workspace_programs() -> Path:
    """The bin folder of the workspace's environment, with `bus-dev` installed from this checkout."""
    code = "import sys; print(sys.executable)"
    return Path(run(hatch_programs() / "hatch", "run", "python", "-c", code, stdout=subprocess.PIPE, **_in())).parent


def _in(python: str | None = None, lowest: bool = False) -> dict[str, Any]:
    variant = "-".join([python.replace("/", "_") if python else "default", *(["lowest"] if lowest else [])])
    config = TOOLS / "hatch.toml"  # empty, in place of the user's own
    config.touch()
    env = {name: value for name, value in os.environ.items() if name not in _FOREIGN}
    env |= {"HATCH_DATA_DIR": str(TOOLS / "workspace" / variant), "HATCH_CACHE_DIR": str(TOOLS / "cache")}
    env |= {"HATCH_CONFIG": str(config), "HATCH_PYTHON": python or base_python()}
    if lowest:
        env["UV_CONSTRAINT"] = str(_pin_floors(Path(env["HATCH_DATA_DIR"])).relative_to(ROOT))
    return {"cwd": ROOT, "env": env}


def _pin_floors(folder: Path) -> Path:
    """Exact pins, so that floors which cannot be installed together fail instead of being raised."""
    import re
    import tomllib

    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = [re.sub(r"(?:\[.*\])?>=([^,]+).*", r"==\1", dependency) for dependency in dependencies]
    with installing(str(folder.relative_to(TOOLS)), *pins) as fresh:
        if fresh:
            (fresh / "floors.txt").write_text("\n".join(pins))
    return folder / "floors.txt"


def _literal(word: str | Path) -> str:
    """Hatch would fill in what stands between braces."""
    return str(word).replace("{", "{{").replace("}", "}}")


@contextlib.contextmanager
def _turn(name: str) -> Iterator[None]:
    (TOOLS / name).parent.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
