"""What a toolchain may say. It is a module, or any object, with some of the attributes of `Toolchain`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

# One command, as the program gets it.
Words = tuple[str, ...]


class Command(NamedTuple):
    """A shell line, after the lines in `setup`. That of a check forwards "$@"."""

    tool: str
    line: str
    setup: str = ""
    # Another line to run when there are arguments.
    selecting: str = ""


class Linter(NamedTuple):
    """How to recognise a linter in a project's files. It is taken only from a command that changes no file."""

    name: str
    # The words with which its command starts.
    program: str
    # A tool that writes by default is taken only with one of these.
    needs_one_of: Words = ()
    # The command that checks what a pre-commit hook does, by the hook's id.
    hooks: Mapping[str, str] = {}


class Downloads(NamedTuple):
    """Entries of one of the user's caches, as patterns below its folder."""

    folder: Path
    # A tool never changes these once they are complete, so a link to the read-only original will do.
    linked: Sequence[str] = ()
    # A tool writes these in place.
    copied: Sequence[str] = ()
    # Plain names of complete folders in which each file has to be a link of its own.
    mirrored: Sequence[str] = ()
    # For a tool that can use a read-only cache itself: the variable that names the folder above this one.
    parent_variable: str = ""


class RegistrySources(NamedTuple):
    """Where an ecosystem's tools are told of a registry. All but `in_project` are regular expressions."""

    variables: str = "(?!)"
    in_project: tuple[str, ...] = ()
    # What names one in those files: a key, or a table and its key.
    keys: str = "(?!)"
    # The variables that log in to install. Those that only publish do not belong here.
    logins: str = "(?!)"


class Toolchain:
    """The protocol, and the default for each part that a toolchain leaves out."""

    # Of several toolchains in one project, the highest gives the `test` check.
    RANK: int = 50
    # Names of files that make a folder a package, as globs.
    PROJECT_FILES: tuple[str, ...] = ()
    # A regular expression for the names of the settings files of its test runners and linters.
    TEST_SETTINGS: str = ""
    LINTERS: tuple[Linter, ...] = ()
    # Words that only start the command after them, such as "uv run".
    LAUNCHERS: tuple[str, ...] = ()
    # A regular expression for the start of a command that installs, publishes or needs the network.
    INSTALLING: str = ""
    # The words with which the commands of its test runners start.
    TEST_RUNNERS: tuple[str, ...] = ()
    # Programs whose use in CI shows that it tests with this toolchain, although it names none of `TEST_RUNNERS`.
    BUILDERS: tuple[str, ...] = ()
    REGISTRY_SOURCES: RegistrySources = RegistrySources()
    # How to get the result of each test. See the folder `reports`.
    reports: Any = None
    # What a new checkout needs: an object with every attribute of `CheckoutNeeds`.
    checkout: Any = None

    def test_command(self, root: Path, said: Sequence[Words]) -> Command | None:
        """Return what runs the tests, if the project is of this kind. `said` has the commands that its CI runs."""
        return None

    def tests_more(self, root: Path, words: Words) -> bool:
        """Tell whether a command of CI's runs tests that `test_command` leaves out."""
        return False

    def lint_command(self, root: Path, path: str | None, words: Words) -> Command | None:
        """Return what runs one of `LINTERS`, or None if it could not run with this PATH."""
        import shlex
        import shutil

        if path is not None and not shutil.which(words[0], path=path):
            return None
        return Command(words[0], f'{shlex.join(words)} "$@"')

    def configured_linters(self, root: Path) -> Sequence[str]:
        """Return the commands of linters that have settings here. They count if the project names no linter of ours."""
        return ()

    def task_command(self, root: Path, name: str) -> Command | None:
        """Return what runs the task `name`, where the toolchain has a task runner and the project has that task."""
        return None

    def task_lines(self, root: Path, words: Words) -> Sequence[str] | None:
        """Return the shell lines that a command runs, if it calls the toolchain's task runner."""
        return None

    def declared_lines(self, root: Path) -> Iterable[tuple[str, str]]:
        """Return the shell lines that check the project in files such as tox.ini, each after the file's name."""
        return ()

    def install(self, root: Path) -> Command | None:
        """Return what installs the project's dependencies into its own folder."""
        return None

    def home_files(self, env: Mapping[str, str]) -> Iterable[Path]:
        """Return what its tools must read in the user's home folder, which a confined process cannot see."""
        return ()

    def sandbox_variables(self, env: Mapping[str, str], proxy_port: str, online: bool) -> Mapping[str, str]:
        """Return the variables to set for a confined process. Its proxy is on 127.0.0.1, at `proxy_port`."""
        return {}

    def cache_folders(self, env: Mapping[str, str]) -> Iterable[Path]:
        """Return the caches of which a confined process gets its own."""
        return ()

    def cache_locks(self, env: Mapping[str, str]) -> Iterable[Path]:
        """Return the files beside those caches that parallel runs have to share."""
        return ()

    def downloads(self, env: Mapping[str, str], folders: Sequence[Path]) -> Iterable[Downloads]:
        """Return what a project of this kind, with manifests in `folders`, needs of the user's caches."""
        return ()

    def shared_downloads(self, env: Mapping[str, str], folders: Sequence[Path]) -> Iterable[Downloads]:
        """Return what a project of any kind may need of them."""
        return ()

    def registry_settings(self, env: Mapping[str, str]) -> Iterable[Path]:
        """Return the user's files that may name a registry."""
        return ()

    def registry_urls(self, file: Path, text: str) -> Iterable[str]:
        """Return the registries in a settings file whose lines are not keys with values."""
        return ()

    def registry_folders(self, file: Path, text: str) -> Iterable[Path]:
        """Return the registries on this disk that a settings file names by a plain path."""
        return ()

    def without_other_logins(self, env: Mapping[str, str], hosts: Iterable[str]) -> Mapping[Path, bytes]:
        """Return stand-ins for the settings files that hold a login for a registry outside `hosts`."""
        return {}

    def public_hosts(self, env: Mapping[str, str]) -> Iterable[str]:
        """Return the hosts of the public registry, as the installed tools name them. Nothing is run."""
        return ()
