"""Finding a repository and running git in it."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

from busdev_gitops import verbs
from busdev_gitops.cache import invalidate
from busdev_gitops.environment import clean_environment
from busdev_gitops.errors import GitError
from busdev_gitops.loose_commits import tree_of_loose
from busdev_gitops.places import Places
from busdev_gitops.ref_files import commit_of, head_of, is_absent, is_full_id, refs_in_files
from busdev_gitops.settings import QUERY, Settings, read_settings

if TYPE_CHECKING:
    import subprocess

    from busdev_gitops.hooks.relay import Relay
    from busdev_gitops.hooks.runner import Hooks

# Is given what hooks print, as they print it: one may be asking a question.
Show = Callable[[str], object] | None
_INSTALL_HINT = "install Git 2.34 or later (https://git-scm.com/downloads) and put it on PATH"
# Where a setting turns these off, git overlooks an edit that keeps a file's size and its time of modification.
_WATCHFUL = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")
# These keep a partial clone from fetching a missing object. The second variable stops an older Git.
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
# A monitor is a program that a setting names. Git hands this on to the commands that it runs in submodules.
_NO_MONITOR = ("-c", "core.fsmonitor=")
# The stamps of the ids that git has last confirmed as commits. A run asks about the same few again and again.
_COMMITS_SEEN: deque[object] = deque(maxlen=16)


@dataclass(frozen=True, init=False)
class Repository:
    """A work tree, its git directories, and the environment in which git runs there.

    `hooks` decides how its hooks are started: by a `HookRunner`, by "git" itself, or not at all ("off").
    `worktree_dir` gives the folder for new worktrees: a path from the main checkout or from `~`, or None.
    """

    root: Path
    git_dir: Path
    common_dir: Path
    env: Mapping[str, str] = field(compare=False, repr=False)
    hooks: Hooks = field(compare=False, repr=False)
    worktree_dir: Callable[[], str | None] | None = field(compare=False, repr=False)

    def __init__(
        self,
        root: str | Path,
        git_dir: str | Path,
        common_dir: str | Path,
        env: Mapping[str, str],
        hooks: Hooks = "git",
        worktree_dir: Callable[[], str | None] | None = None,
    ) -> None:
        # The class is frozen, so plain assignment would raise.
        vars(self).update(root=Path(root), git_dir=Path(git_dir), common_dir=Path(common_dir), env=env, hooks=hooks)
        vars(self).update(worktree_dir=worktree_dir)

    @property
    def main_root(self) -> Path:
        """The main checkout if this is a linked worktree, else `root`."""
        if self.git_dir == self.common_dir:
            return self.root
        return Places(self.common_dir).main or self.root

    def git(self, *args: str, stdin: bytes | None = None, check: bool = True) -> bytes:
        """Run git at the root and return its output; with `check`, a failure raises."""
        result = self.run(*args, stdin=stdin)
        if check and result.returncode:
            raise failure(self, args, result.stderr or result.stdout)
        return result.stdout

    def run(self, *args: str, stdin: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
        """Run git at the root, for a caller that reads the exit code. A git that a signal ended has no answer."""
        verb = verbs.verb_of(args)
        # Ctrl-C reaches git too. What puts the user's files back must not fail for that; a second one stops it.
        for _ in range(2 if verb in verbs.REPEATABLE else 1):
            result = capture(self, "--no-optional-locks", *_WATCHFUL, *args, stdin=stdin or b"")
            if result.returncode >= 0:
                return result
        raise GitError(f"git {verb} was ended by signal {-result.returncode} in {self.root}")

    def line(self, *args: str) -> str | None:
        """Return git's one-line answer, or None if it has none."""
        result = self.run(*args)
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n") or None

    def head(self) -> str | None:
        """Return the id of HEAD, or None before the first commit."""
        return commit_of(self.git_dir, self.common_dir, "HEAD") or self.line("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str | None:
        """Return the current branch, or None on a detached HEAD."""
        ref = head_of(self.git_dir) or self.line("symbolic-ref", "--quiet", "HEAD")
        return None if ref is None or is_full_id(ref) else ref.removeprefix("refs/heads/")

    def commit_id(self, name: str) -> str | None:
        """Return the id of the commit that `name` stands for, if the repository has it."""
        if not name.isprintable():
            return None
        if found := commit_of(self.git_dir, self.common_dir, name):
            return found
        if is_absent(self.git_dir, self.common_dir, name):
            return None
        if tree_of_loose(self.common_dir, name):
            return name
        stamp = _stamp_of_object(self.common_dir, name) if is_full_id(name) else None
        if stamp in _COMMITS_SEEN.copy():
            return name
        found = self.line("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if stamp and found == name:
            _COMMITS_SEEN.append(stamp)
        return found

    def branches(self, *globs: str, merged: bool = False) -> list[str]:
        """Return the local branches that match; with `merged`, only those that HEAD contains."""
        options = ["--format=%(refname:strip=2)", *(["--merged=HEAD"] if merged else [])]
        return os.fsdecode(self.git("for-each-ref", *options, *(f"refs/heads/{glob}" for glob in globs))).split()

    def refs(self, *places: str) -> dict[str, str]:
        """Map the full name of each ref at or below these places, such as "refs/heads", to its id."""
        found = refs_in_files(self.common_dir, places)
        if found is not None:
            return found
        listing = os.fsdecode(self.git("for-each-ref", "--format=%(refname) %(objectname)", *places))
        return dict(line.split(" ") for line in listing.split("\n")[:-1])

    def settings(self) -> Settings:
        """Return git's settings here. There are none if one of its files is malformed."""
        return read_settings(self.root, self.git_dir, self.common_dir, self.env, lambda: self.run(*QUERY).stdout)

    def has_identity(self) -> bool:
        """Tell whether git knows the name and address to put on a commit."""
        settings = self.settings()
        is_overridden = any(name.startswith(("GIT_AUTHOR_", "GIT_COMMITTER_")) for name in self.env)
        if settings.text("user.name")[:1].isalnum() and settings.text("user.email") and not is_overridden:
            return True
        return all(self.line("var", name) for name in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"))

    def ignores(self, path: str | Path) -> bool:
        """Tell whether an ignore rule keeps this file out of commits."""
        return self.run("check-ignore", "--quiet", "--", str(path)).returncode == 0

    def committed(self, path: str | Path) -> bytes | None:
        """Return what HEAD has in the file at this path, if it has one."""
        result = self.run("cat-file", "blob", f"HEAD:{relative_path(self, path)}")
        return None if result.returncode else result.stdout

    def exclude(self, *patterns: str) -> None:
        """Add to `info/exclude` the patterns that it lacks."""
        path = self.common_dir / "info" / "exclude"
        with file_errors(f"cannot update {path}"):
            old = path.read_bytes() if path.exists() else b""
            missing = [line for line in map(os.fsencode, dict.fromkeys(patterns)) if line not in old.splitlines()]
            if missing:
                path.parent.mkdir(exist_ok=True)
                # One append, so that runs side by side lose none of each other's lines.
                with path.open("ab") as file:
                    file.write((b"\n" if old[-1:] not in b"\n" else b"") + b"\n".join(missing) + b"\n")

    def is_tracked_executable(self, path: str | Path) -> bool:
        """Tell whether the index has this file with mode 100755."""
        return self.git("ls-files", "--stage", "--", literal(str(path)), check=False).startswith(b"100755 ")


def _stamp_of_object(common_dir: Path, object_id: str) -> object:
    """Return a value that changes if the object is pruned, whether it is loose or in a pack."""
    objects = common_dir / "objects"
    try:
        packs = os.listdir(objects / "pack")  # noqa: PTH208
    except OSError:
        return None
    return common_dir, object_id, (objects / object_id[:2] / object_id[2:]).exists(), packs


def discover(path: str | Path, env: Mapping[str, str], hooks: Hooks = "git") -> Repository | None:
    """Return the repository whose work tree holds the folder `path`, or None."""
    env = clean_environment(env)
    probe = Repository(path, path, path, env | {"LC_ALL": "C"}, "off")
    args = ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
    result = probe.run(*args)
    if b"dubious ownership" in result.stderr or b"unsafe repository" in result.stderr:
        raise GitError(
            f"git refuses the repository at {path} because another user owns it (dubious ownership)",
            "if you trust it, add its root with `git config --global --add safe.directory PATH`",
        )
    if b"not a git repository" in result.stderr or b"must be run in a work tree" in result.stderr:
        return None
    if result.returncode:
        raise failure(probe, args, result.stderr)
    lines = os.fsdecode(result.stdout).removesuffix("\n").split("\n")
    if lines[0].startswith("--"):
        raise GitError("the git on PATH is too old", _INSTALL_HINT)
    if len(lines) != 3:
        raise GitError(f"the path of the repository at {str(path)!r} has a line break", "rename that folder")
    return Repository(Path(lines[0]), Path(lines[1]), Path(lines[2]), env, hooks)


def relative_path(repo: Repository, path: str | Path) -> str:
    """Return a caller's path as git names it: from the root, with slashes, and "" for the root itself.

    A path outside the work tree stays as it is, for git or the caller to refuse.
    """
    if isinstance(path, str) and path != "." and not path.startswith(("/", "./", "../")):
        return path
    full = Path(os.path.normpath(repo.root / path))
    # The last part is resolved only if nothing else helps: it may be a symlink that git tracks.
    for found in (full, Path(os.path.realpath(full.parent), full.name), Path(os.path.realpath(full))):
        if found.is_relative_to(repo.root):
            return "/".join(found.relative_to(repo.root).parts)
    return str(path)


def relative_paths(repo: Repository, paths: Iterable[str | Path]) -> list[str]:
    """Apply `relative_path` to each path."""
    return [relative_path(repo, path) for path in paths]


def with_variables(repo: Repository, **variables: str) -> Repository:
    """Return the same repository with more variables in git's environment."""
    return replace(repo, env={**repo.env, **variables})


def is_ancestor(repo: Repository, old: str, new: str) -> bool:
    """Tell whether the commit `new` is `old` or descends from it."""
    if is_full_id(old) and old == (commit_of(repo.git_dir, repo.common_dir, new) or new) and repo.commit_id(old):
        return True
    return repo.run("merge-base", "--is-ancestor", old, new).returncode == 0


def capture(repo: Repository, *args: str, stdin: bytes | IO[bytes]) -> subprocess.CompletedProcess[bytes]:
    """Run git, and return its exit code and its two outputs."""
    import subprocess

    with ExitStack() as stack:
        stack.enter_context(_starting(repo.root))
        start = _Start(repo, args, stack)
        if start.relay is None:
            typed = stdin if isinstance(stdin, bytes) else None
            source = subprocess.PIPE if isinstance(stdin, bytes) else stdin
            git = start.process(source, subprocess.PIPE, subprocess.PIPE)
            output, errors = git.communicate(typed)
            return subprocess.CompletedProcess(args, git.returncode, output, errors)
        import tempfile

        # While we answer a hook, nobody would serve a pipe.
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        if isinstance(stdin, bytes):
            os.pwrite(files[0].fileno(), stdin, 0)
            stdin = files[0]
        git = start.process(stdin, files[1], files[2])
        start.relay.serve(git, tick=bool)
        return subprocess.CompletedProcess(args, git.wait(), _content(files[1]), _content(files[2]))


def stream_lines(repo: Repository, *args: str, width: int) -> Iterator[bytes]:
    """Yield the output of a git command that only reads, line by line, each cut to `width` bytes."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as errors, ExitStack() as stack:
        with _starting(repo.root):
            start = _Start(replace(repo, hooks="off"), ("--no-optional-locks", *args), stack)
            git = start.process(subprocess.DEVNULL, subprocess.PIPE, errors)
        assert git.stdout
        while line := git.stdout.readline(width):
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = git.stdout.readline(1 << 16)
            yield line.removesuffix(b"\n") + b"\n"
        if git.wait():
            raise failure(repo, args, _content(errors))


def run_with_hooks(
    repo: Repository, *args: str, stop: Callable[[], bool], show: Show = None, stdin: int | None = None
) -> tuple[int, str]:
    """Return git's exit code and all that was printed. A pipe would wait for whatever a hook leaves running."""
    import codecs
    import subprocess
    import tempfile

    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    shown = 0

    def tick() -> None:
        nonlocal shown
        if stop():
            git.terminate()
        while show and (more := os.pread(output.fileno(), 1 << 16, shown)):
            shown += len(more)
            show(decode(more))

    with _starting(repo.root), tempfile.TemporaryFile() as output, ExitStack() as stack:
        start = _Start(repo, args, stack)
        git = start.process(subprocess.DEVNULL if stdin is None else stdin, output, output)
        if start.relay:
            start.relay.serve(git, tick)
        while git.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                git.wait(0.1)
            tick()
        tick()
        return git.returncode, _content(output).decode(errors="replace").rstrip()


class _Start:
    """The one place where git is started, and where it is decided what becomes of its hooks."""

    def __init__(self, repo: Repository, args: tuple[str, ...], stack: ExitStack) -> None:
        self._repo = repo
        self._stack = stack
        self.relay: Relay | None = None
        verb = verbs.verb_of(args)
        if verb in verbs.RECURSING:
            _disarm_meanwhile(repo)
        if verbs.may_write(verb, repo.env):
            invalidate(repo.root)
        self._is_offline = verb in verbs.OFFLINE
        self._argv = ["git", *self._options(verb), *args]

    def _options(self, verb: str) -> tuple[str, ...]:
        repo = self._repo
        if verb in verbs.PLAIN:
            return ()
        if verb in verbs.HOOKLESS or repo.hooks == "off":
            return (*_NO_MONITOR, *_NO_HOOKS)
        if isinstance(repo.hooks, str) or (home := repo.hooks.stub_folder()) is None:
            return _NO_MONITOR
        from busdev_gitops.hooks.sources import hook_sources

        sources = hook_sources(repo.settings(), repo.root, repo.common_dir, repo.env)
        if not (sources.files or sources.commands):
            return (*_NO_MONITOR, *_NO_HOOKS)
        from busdev_gitops.hooks.relay import Relay

        self.relay = Relay(repo.hooks, home, sources, repo.root, repo.env)
        self._stack.enter_context(closing(self.relay))
        return (*_NO_MONITOR, *self.relay.options)

    def process(
        self, stdin: int | IO[bytes], stdout: int | IO[bytes], stderr: int | IO[bytes]
    ) -> subprocess.Popen[bytes]:
        """Start git. It is waited for when the stack is closed."""
        import subprocess

        env = {**self._repo.env, **_NO_FETCH} if self._is_offline else self._repo.env
        descriptors = []
        if self.relay:
            env = {**env, **self.relay.variables}
            descriptors.append(self.relay.descriptor)
        git = subprocess.Popen(
            self._argv, cwd=self._repo.root, env=env, stdin=stdin, stdout=stdout, stderr=stderr, pass_fds=descriptors
        )
        self._stack.enter_context(git)
        if self.relay:
            # First, or after an error git would wait for a stub, and the stub for us.
            self._stack.callback(self.relay.close)
        return git


def _disarm_meanwhile(repo: Repository) -> None:
    if (repo.common_dir / "bus-dev" / "surveys").exists():
        from busdev_gitops.planted.repositories import disarm_meanwhile
        from busdev_gitops.planted.survey import Place

        disarm_meanwhile(Place(repo.root, repo.git_dir, repo.common_dir), lambda data: read_config(repo, data))


def read_config(repo: Repository, data: bytes) -> bytes | None:
    """Return the entries of a config file as `git config -z --list` prints them, or None if it is malformed."""
    # Away from the repository, whose own settings may be broken too.
    result = with_variables(repo, GIT_DIR=os.devnull).run(
        "config", "-z", "--list", "--no-includes", "--file", "-", stdin=data
    )
    return None if result.returncode else result.stdout


def _content(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def failure(repo: Repository, args: Iterable[str], output: bytes) -> GitError:
    """Turn what a failed git command printed into an error."""
    said = output.decode(errors="replace").strip().removeprefix("fatal: ")
    return GitError(f"git {verbs.verb_of(args)} failed in {repo.root}: {said}")


def literal(path: str) -> str:
    """Return the pathspec of exactly this file or folder; "" is everything."""
    return f":(literal){path}" if path else "."


def split_paths(output: bytes) -> list[str]:
    """Split git's `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    """Make git's `-z` input."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


@contextmanager
def file_errors(what: str) -> Iterator[None]:
    """Report a failed file operation as a GitError that starts with `what`."""
    try:
        yield
    except OSError as error:
        raise GitError(f"{what}: {error.strerror or error}", "check the permissions and the free space") from error


@contextmanager
def _starting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, FileNotFoundError) and error.filename == "git":
            raise GitError("git is not installed or not on PATH", _INSTALL_HINT) from None
        raise GitError(f"cannot run git in {folder}: {error.strerror}") from error
