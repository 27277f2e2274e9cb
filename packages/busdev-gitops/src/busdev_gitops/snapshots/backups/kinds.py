"""What an ignored file is, as far as its name and its neighbours tell: made again by a tool, or how precious."""

import os
import re
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from busdev_gitops.working_tree.ignored_files import is_tool_cache

# SQLite keeps a database's newest rows, or the way back from a half-made change, in a file beside it.
SIDECARS = ("-wal", "-journal")
# SQLite's index of the `-wal` file. It is made again, and one from another time would corrupt the database.
SHARED_MEMORY = "-shm"

_SECRET = re.compile(
    r"^\.?env\b|^\.envrc$|\.(env|jks|key|keystore|p12|pem|pfx|tfvars)$|^id_[a-z\d]+$|^\.(netrc|npmrc|pypirc)$"
    r"|(^|[._-])(secrets?|credentials?|passwords?|local)([._-]|$)",
    re.IGNORECASE,
)
_DATABASE = re.compile(r"\.(db3?|duckdb|rdb|sqlite3?|tfstate)(-wal|-journal)?$", re.IGNORECASE)
_LOG = re.compile(r"(^|/)logs?/|\.log(\.\d+)?$|(^|/)nohup\.out$")
_REMADE_FILE = re.compile(r".*\.(a|beam|class|dylib|gcda|gcno|node|o|pid|pyd|pyo|rlib|so|sw[op])|.*-shm|\.pnp\..*")
_PROGRAM_HEADERS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
# No person gives a folder one of these names.
_REMADE_FOLDER = re.compile(
    r"node_modules|bower_components|__pypackages__|DerivedData|dist-newstyle|zig-(cache|out)|cmake-build-.*|.*\.egg-info"
    r"|\.(angular|astro|build|dart_tool|direnv|docusaurus|eggs|elixir_ls|expo|gradle|next|nuxt|nx|output|pixi"
    r"|pnpm-store|stack-work|svelte-kit|terraform|vite|yarn)"
)
_REMADE_PLACES = ("/.husky/_", "/.bus/memory/sessions", "/tmp/cache", "/var/cache", "/storage/framework")
# A folder with one of these is a cache, an installed environment or a build tree, whatever its name.
_REMADE_SIGNS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-private")
_NODE = ("package.json",)
_PYTHON = ("pyproject.toml", "setup.py")
_DOTNET = ("*.csproj", "*.fsproj", "*.vbproj")
# A folder of such a name is a tool's only beside a file that tells the tool to make it.
_MADE_FOR = {
    "_build": ("mix.exs", "dune-project", "rebar.config", "conf.py"),
    "_site": ("_config.yml", *_NODE),
    "bin": _DOTNET,
    "build": ("build.gradle", "build.gradle.kts", "pubspec.yaml", *_PYTHON, *_NODE),
    "deps": ("mix.exs",),
    "dist": (*_PYTHON, *_NODE),
    "obj": _DOTNET,
    "out": ("tsconfig.json", "next.config.*"),
    "Pods": ("Podfile",),
    "site": ("mkdocs.yml",),
    "target": ("Cargo.toml", "pom.xml", "build.sbt", "project.clj", "dbt_project.yml"),
    "vendor": ("composer.json", "go.mod", "Cargo.toml"),
    "bundle": ("../Gemfile",),
}
_PERHAPS_OUTPUT = re.compile(r"(^|/)(_build|build|dist|obj|out|target|te?mp)/")


class Worth(IntEnum):
    """The order in which files are copied, where there is no room for all."""

    SECRET = 0
    DATABASE = 1
    ORDINARY = 2
    # A log, or a file in a folder whose name suggests output. Tools must be able to write these, copied or not.
    OUTPUT = 3


def worth_of(path: str) -> Worth:
    """Judge a file by its path."""
    if is_secret(path):
        return Worth.SECRET
    if is_database(path):
        return Worth.DATABASE
    if is_log(path) or _PERHAPS_OUTPUT.search(path):
        return Worth.OUTPUT
    return Worth.ORDINARY


def is_secret(path: str) -> bool:
    """Tell whether a file is named like keys or local settings, which only a person writes."""
    return bool(_SECRET.search(path.rpartition("/")[2])) and not is_database(path) and not is_log(path)


def is_database(path: str) -> bool:
    """Tell whether a file is named like a database."""
    return bool(_DATABASE.search(path))


def is_log(path: str) -> bool:
    """Tell whether a file is named like a log, or lies in a folder of logs."""
    return bool(_LOG.search(path))


def is_remade_file(root: Path, path: str) -> bool:
    """Tell whether a file is compiled, a cache, or a running program's note to itself."""
    name = path.rpartition("/")[2]
    if is_tool_cache(path) or _REMADE_FILE.fullmatch(name):
        return True
    whole = f"{root}/{path}"
    if os.access(whole, os.X_OK) and Path(whole).is_file():
        with suppress(OSError), Path(whole).open("rb") as file:
            return file.read(4) in _PROGRAM_HEADERS
    return False


def is_remade_folder(root: Path, folder: str) -> bool:
    """Tell whether a folder, given without its slash, is a cache or holds installed packages."""
    if is_tool_cache(folder) or _REMADE_FOLDER.fullmatch(folder.rpartition("/")[2]):
        return True
    if f"/{folder}".endswith(_REMADE_PLACES):
        return True
    return any(os.path.lexists(f"{root}/{folder}/{sign}") for sign in _REMADE_SIGNS)


def is_build_folder(root: Path, folder: str) -> bool:
    """Tell whether the project's build tool writes a folder of this name in this place."""
    place = root / folder
    return any(any(place.parent.glob(manifest)) for manifest in _MADE_FOR.get(place.name, ()))


def database_of(path: str) -> str:
    """Return the database to which a sidecar belongs. Any other path is returned as it is."""
    if path.endswith(SIDECARS):
        return path.rpartition("-")[0]
    return path
