"""CMake: configure, build, and run CTest."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.machine import text_of
from busdev_toolchains.protocol import Command, Words

INSTALLING = r"cmake --install|(\S*/)?vcpkg install|conan (install|create|upload)"
TEST_RUNNERS = ("ctest",)
BUILDERS = ("cmake",)
BUILDERS = ("cmake",)
# Not the user's own build folder, whose generator and options have to stay as they are.
BUILD = ".cmake-cache"
_COMMENT = re.compile(r"#\[\[.*?\]\]|#[^\n]*", re.DOTALL)
_TESTING = re.compile(r"\b(enable_testing\s*\(|include\s*\(\s*CTest\b)", re.IGNORECASE)
_OPTION = re.compile(
    r"option\s*\(\s*((?:\w*(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?|[A-Z\d]+_)TEST(?:S|ING)?)\s", re.IGNORECASE
)
_CONFIGURING = re.compile(r"cmake (?!--(build|install|version)|-[EP] )")
_AGAINST = re.compile(r"(^|_)(NO|SKIP|DISABLE|WITHOUT|INSTALL|FUZZ|SLOW)_", re.IGNORECASE)


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """The project's switch for its tests is turned on, and it gets the options that all of CI's builds have."""
    top = _commands(root / "CMakeLists.txt")
    if not re.search(r"\bproject\s*\(", top, re.IGNORECASE):
        return None
    folder = _folder_of_tests(root, top)
    if folder is None:
        return None
    options = {name: "ON" for name in _OPTION.findall(top) if not _AGAINST.search(name)} | _common_options(said)
    flags = "".join(f" {shlex.quote(f'-D{name}={value}')}" for name, value in options.items())
    setup = (
        f"mkdir -p {BUILD}\n"
        f"echo '*' >{BUILD}/.gitignore\n"
        f"cmake -S . -B {BUILD}{flags}\n"
        f'cmake --build {BUILD} --parallel "${{CMAKE_BUILD_PARALLEL_LEVEL:-4}}"\n'
    )
    tests = shlex.quote(str(Path(BUILD, folder)))
    return Command("ctest", f'ctest --test-dir {tests} --output-on-failure --no-tests=error "$@"', setup)


def _commands(file: Path) -> str:
    return _COMMENT.sub("", text_of(file))


def _folder_of_tests(root: Path, top: str) -> str | None:
    """CTest finds tests only from the folder that enables them."""
    if _TESTING.search(top) or any(_TESTING.search(_commands(file)) for file in root.glob("cmake/*.cmake")):
        return ""
    folders = (
        file.parent.name for file in sorted(root.glob("[Tt]est*/CMakeLists.txt")) if _TESTING.search(_commands(file))
    )
    return next((name for name in folders if re.search(rf"(?i:add_subdirectory)\W+{re.escape(name)}\b", top)), None)


def _common_options(said: Sequence[Words]) -> dict[str, str]:
    """A path or a compiler belongs to CI's machine."""
    configuring = filter(_CONFIGURING.match, map(" ".join, said))
    calls = [dict(re.findall(r" -D ?(\w+)(?::\w+)?=(\w+)(?= -| \.|$)", line)) for line in configuring]
    first = calls[0] if calls else {}
    common = {name: value for name, value in first.items() if all(call.get(name) == value for call in calls)}
    return {name: value for name, value in common.items() if not re.search("COMPILER|LINKER|GENERATOR", name)}
