"""Finding a repository and running git in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_gitops.config import core_settings
from busdev_gitops.environment import clean_environment
from busdev_gitops.errors import GitError

if TYPE_CHECKING:
    import subprocess

# Is given what hooks print, as they print it: one may be asking a question.
Show = Callable[[str], object] | None
_INSTALL_HINT = "install Git 2.34 or later (https://git-scm.com/downloads) and put it on PATH"
# Where a setting turns these off, git overlooks an edit that keeps a file's size and its time of modification.
_WATCHFUL = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")
_REPEATABLE = frozenset(
    {"cat-file", "check-attr", "config", "diff", "diff-index", "diff-tree", "for-each-ref", "hash-object", "log"}
    | {"ls-files", "ls-tree", "merge-base", "read-tree", "rev-parse", "status", "symbolic-ref", "update-index"}
    | {"diff-files", "write-tree"}
)


@dataclass(frozen=True, init=False)
class Repository:
    """A work tree, its git directories, and the environment in which git runs there."""

    root: Path
    git_dir: Path
    common_dir: Path
    env: Mapping[str, str] = field(compare=False, repr=False)

    def __init__(self, root: str | Path, git_dir: str | Path, common_dir: str | Path, env: Mapping[str, str]) -> None:
        # The class is frozen, so plain assignment would raise.
        vars(self).update(root=Path(root), git_dir=Path(git_dir), common_dir=Path(common_dir), env=env)

    @property
    def main_root(self) -> Path:
        """The main checkout if this is a linked worktree, else `root`."""
        if self.git_dir == self.common_dir:
            return self.root
        if self.common_dir.name == ".git":
            return self.common_dir.parent
        checkout = core_settings(self.common_dir / "config").get("worktree")
        return (self.common_dir / checkout).resolve() if checkout else self.root

    def git(self, *args: str, stdin: bytes | None = None, check: bool = True) -> bytes:
        """Run git at the root and return its output; with `check`, a failure raises."""
        result = self.run(*args, stdin=stdin)
        if check and result.returncode:
            raise failure(self, args, result.stderr or result.stdout)
        return result.stdout

    def run(self, *args: str, stdin: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
        """Run git at the root, for a caller that reads the exit code. A git that a signal ended has no answer."""
        import subprocess

        verb = _verb(args)
        # Ctrl-C reaches git too. What puts the user's files back must not fail for that; a second one stops it.
        for _ in range(2 if verb in _REPEATABLE else 1):
            with _starting(self.root):
                result = subprocess.run(
                    ["git", "--no-optional-locks", *_WATCHFUL, *args],
                    cwd=self.root,
                    env=self.env,
                    input=stdin or b"",
                    capture_output=True,
                    check=False,
                )
            if result.returncode >= 0:
                return result
        raise GitError(f"git {verb} was ended by signal {-result.returncode} in {self.root}")

    def line(self, *args: str) -> str | None:
        """Return git's one-line answer, or None if it has none."""
        result = self.run(*args)
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n") or None

    def head(self) -> str | None:
        """Return the id of HEAD, or None before the first commit."""
        return self.line("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str | None:
        """Return the current branch, or None on a detached HEAD."""
        ref = self.line("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def commit_id(self, name: str) -> str | None:
        """Return the id of the commit that `name` stands for, if the repository has it."""
        if not name.isprintable():
            return None
        return self.line("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def branches(self, *globs: str, merged: bool = False) -> list[str]:
        """Return the local branches that match; with `merged`, only those that HEAD contains."""
        options = ["--format=%(refname:strip=2)", *(["--merged=HEAD"] if merged else [])]
        return os.fsdecode(self.git("for-each-ref", *options, *(f"refs/heads/{glob}" for glob in globs))).split()

    def has_identity(self) -> bool:
        """Tell whether git knows the name and address to put on a commit."""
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


def discover(path: str | Path, env: Mapping[str, str]) -> Repository | None:
    """Return the repository whose work tree holds the folder `path`, or None."""
    env = clean_environment(env)
    probe = Repository(path, path, path, env | {"LC_ALL": "C"})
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
    return Repository(Path(lines[0]), Path(lines[1]), Path(lines[2]), env)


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
    return repo.run("merge-base", "--is-ancestor", old, new).returncode == 0


def stream_lines(repo: Repository, *args: str, width: int) -> Iterator[bytes]:
    """Yield git's output line by line, each cut to `width` bytes, without holding the rest."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as errors:
        with _starting(repo.root):
            process = subprocess.Popen(
                ["git", "--no-optional-locks", *args],
                cwd=repo.root,
                env=repo.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        with process:
            assert process.stdout
            while line := process.stdout.readline(width):
                rest = line
                while rest and not rest.endswith(b"\n"):
                    rest = process.stdout.readline(1 << 16)
                yield line.removesuffix(b"\n") + b"\n"
        if process.returncode:
            errors.seek(0)
            raise failure(repo, args, errors.read())


def run_with_hooks(
    repo: Repository, *args: str, stop: Callable[[], bool], show: Show = None, stdin: int | None = None
) -> tuple[int, str]:
    """Return git's exit code and all that was printed. A pipe would wait for whatever a hook leaves running."""
    import codecs
    import subprocess
    import tempfile

    stdin = subprocess.DEVNULL if stdin is None else stdin
    shown, decode = 0, codecs.getincrementaldecoder("utf-8")("replace").decode
    with _starting(repo.root), tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            ["git", *args], cwd=repo.root, env=repo.env, stdin=stdin, stdout=output, stderr=output
        ) as process:
            while process.returncode is None:
                try:
                    process.wait(0.1)
                except subprocess.TimeoutExpired:
                    if stop():
                        process.terminate()
                while show and (more := os.pread(output.fileno(), 1 << 16, shown)):
                    shown += len(more)
                    show(decode(more))
        output.seek(0)
        return process.returncode, output.read().decode(errors="replace").rstrip()


def failure(repo: Repository, args: Iterable[str], output: bytes) -> GitError:
    """Turn what a failed git command printed into an error."""
    said = output.decode(errors="replace").strip().removeprefix("fatal: ")
    return GitError(f"git {_verb(args)} failed in {repo.root}: {said}")


def _verb(args: Iterable[str]) -> str:
    return next((arg for arg in args if arg != "-c" and "=" not in arg), "")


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
