"""Gradle: a build, or one project of it."""

from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.gradle import PROJECT_FILES
from busdev_toolchains.jvm.wrappers import program_for, programs
from busdev_toolchains.machine import found_in
from busdev_toolchains.protocol import Command, Words

INSTALLING = r"(\S*/)?gradlew? (.* )?(\S*:)?(publish(?!\w*MavenLocal)\w*|--refresh-dependencies)"
TEST_RUNNERS = programs("gradlew", "gradle")
# Asking a test task for its inputs fetches them. The task is then skipped, so it never counts as up to date.
_FETCHING = "allprojects { tasks.withType(Test).configureEach { onlyIf { it.inputs.files.files; false } } }"
# Kotlin Multiplatform's `jvm()`, `jvm {` or `jvm("name")`.
_JVM_TARGET = r"""(?m)^\s*jvm\s*(?:\(\s*(?:["'](\w+)["']\s*)?\)|\{)"""


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    if not _is_project(root):
        return None
    return Command("gradle", f'{_gradle(root)} {_tasks(root)} "$@"')


def install(root: Path) -> Command | None:
    """Gradle has no task that only fetches."""
    if not _is_project(root):
        return None
    lines = [
        'script="${TMPDIR:-/tmp}/fetch-$$"',
        'mkdir "$script"',
        f"""echo '{_FETCHING}' >"$script/fetch.gradle\"""",
        f'{_gradle(root)} -q --init-script "$script/fetch.gradle" {_tasks(root)}',
        'rm -r "$script"',
    ]
    return Command("gradle", "\n".join(lines))


def _is_project(root: Path) -> bool:
    return any((root / name).is_file() for name in PROJECT_FILES)


def _tasks(root: Path) -> str:
    """A Kotlin Multiplatform project has no task `test`, but one for each target. Only the JVM's need no download."""
    folders = [root, *root.glob("[!.]*/"), *root.glob("[!.]*/[!.]*/")]
    targets = {name or "jvm" for name in found_in(_JVM_TARGET, folders, "build.gradle", "build.gradle.kts")}
    # A plugin of the project's own may declare the target.
    if not targets and any((folder / "src/jvmTest").is_dir() for folder in folders):
        targets.add("jvm")
    tasks = [f"{target}Test" for target in sorted(targets)]
    if not tasks or any((folder / "src/test").is_dir() for folder in folders):
        tasks.append("test")
    return " ".join(tasks)


def _gradle(root: Path) -> str:
    return f"{program_for(root, 'gradlew', 'gradle')} --no-daemon"
