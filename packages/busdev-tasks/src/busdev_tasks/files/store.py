"""One project's files, and what the caller supplies about the world around them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from busdev_tasks.errors import TaskError
from busdev_tasks.files.bodies import listed_tasks, with_generated
from busdev_tasks.files.document import Document
from busdev_tasks.files.entry import Entry, identify
from busdev_tasks.files.listing import file_names, list_folder
from busdev_tasks.files.locks import taking_turns
from busdev_tasks.files.markdown import one_line
from busdev_tasks.files.project import Project
from busdev_tasks.files.reading import decode, read_bytes, within_limit
from busdev_tasks.files.rules import Kind
from busdev_tasks.files.state import State


@dataclass(frozen=True)
class Actor:
    """Who is writing. A `supervised` one is an agent that bus-dev started; one that `relays` is driven by a person."""

    name: str
    supervised: bool = False
    relays: bool = False

    def decide(self, what: str) -> str:
        """Refuse an agent a decision that is a person's; otherwise, how to sign it."""
        if self.supervised:
            raise TaskError(f"an agent that bus-dev started may not {what}", "say why in your answer; a person decides")
        return f"{self.name}, relaying a person's decision" if self.relays else self.name


@dataclass(frozen=True)
class Changes:
    """How the working tree differs from a commit: added lines as (path, number, text), and whole files."""

    added: Iterable[tuple[str, int, str]] = ()
    first_lines: Mapping[str, int] = field(default_factory=dict)  # Of every file that is new or changed.
    deleted: Sequence[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)


class Repository(Protocol):
    """What the rules need from version control. Trees and changes leave out the store's own files."""

    def head(self) -> str:
        """The current commit, or an empty string before the first."""

    def fingerprint(self) -> str:
        """A hash of the working tree's content, which committing does not change."""

    def changes(self, base: str) -> Changes | None:
        """The changes since a commit (an empty string: since nothing); None if that commit is not here."""

    def names_elsewhere(self, folder: str) -> Iterable[str]:
        """The file names in this folder in other worktrees and on branches."""


@dataclass(frozen=True, init=False)
class Store:
    """The task, feature and milestone files under `root`. Worktrees lock one `shared` folder for new ids."""

    root: Path
    repository: Repository
    actor: Actor
    clock: Callable[[], datetime]
    tasks_dir: str = "docs/tasks"
    features_dir: str = "docs/features"
    milestones_dir: str = "docs/milestones"
    shared: Path | None = None

    def __init__(
        self,
        root: str | Path,
        repository: Repository,
        actor: Actor,
        clock: Callable[[], datetime],
        tasks_dir: str | Path = tasks_dir,
        features_dir: str | Path = features_dir,
        milestones_dir: str | Path = milestones_dir,
        shared: str | Path | None = None,
    ) -> None:
        # The class is frozen, so plain assignment would raise.
        vars(self).update(
            root=Path(root),
            repository=repository,
            actor=actor,
            clock=clock,
            tasks_dir=relative_path(root, tasks_dir),
            features_dir=relative_path(root, features_dir),
            milestones_dir=relative_path(root, milestones_dir),
            shared=None if shared is None else Path(shared),
        )

    @property
    def folders(self) -> dict[Kind, str]:
        """Where each kind lives, relative to the root."""
        return {"task": self.tasks_dir, "feature": self.features_dir, "milestone": self.milestones_dir}

    def project(self) -> Project:
        """The files as they are now."""
        State(self.root).recover()
        return Project(lambda kind: list_folder(State(self.root), kind, self.folders[kind]), self._skipped)

    def project_from(self, read_folder: Callable[[str], Mapping[str, bytes]]) -> Project:
        """The files as they are elsewhere, as in a commit. `read_folder` gives a folder's files by name."""
        state, folders = State(self.root), self.folders
        return Project(lambda kind: list_folder(state, kind, folders[kind], read_folder(folders[kind])))

    def _skipped(self, kind: Kind) -> list[str]:
        folder = self.folders[kind]
        names = (name for name in file_names(State(self.root), folder) if not identify(kind, name))
        return sorted(f"{folder}/{name}" for name in names if not name.lower().startswith((".", "readme", "index.")))

    def read(self, entry: Entry) -> Document:
        """A file's whole text."""
        return Document(entry.kind, decode(read_bytes(f"{self.root}/{entry.path}", entry.path), entry.path), entry.path)

    def kind_of(self, path: str | Path) -> Kind | None:
        """The kind of file at a path relative to the root, if it is one of ours."""
        folder, _, name = relative_path(self.root, path).rpartition("/")
        return next((kind for kind, own in self.folders.items() if own == folder and identify(kind, name)), None)

    def explains(self, path: str | Path, before: bytes | None, after: bytes | None) -> bool:
        """Whether writes through this package account for a file's whole change. None is an absent file."""
        return State(self.root).explains(relative_path(self.root, path), before, after)

    def now(self) -> str:
        """The time as the files spell it."""
        return self.clock().astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Writer:
    """Reads and writes under the lock."""

    store: Store
    project: Project

    def next_number(self, kind: Kind) -> int:
        """A number above every id here, in other worktrees and on branches."""
        folder = self.store.folders[kind]
        names = {*file_names(State(self.store.root), folder), *self.store.repository.names_elsewhere(folder)}
        ids = (identity[0].removeprefix("F") for name in names if (identity := identify(kind, name)))
        return max((int(number) for number in ids if number.isdigit()), default=0) + 1

    def noted(self, document: Document, event: str, signed: str = "") -> Document:
        """The document with a line added to its History."""
        line = f"- {self.store.now()} {event} ({signed or self.store.actor.name})"
        return document.with_line("History", one_line(line))

    def save(self, entry: Entry, document: Document) -> None:
        """Write a changed file with a new `updated_at` and, for a feature that has tasks, their table."""
        if entry.kind == "feature" and (tasks := self.project.tasks_of(entry)):
            names = [one_line(task.name).replace("|", "\\|") for task in tasks]
            rows = [
                f"| {task.id} | {name} | {one_line(task.status)} |" for task, name in zip(tasks, names, strict=True)
            ]
            # A task whose file is on another branch, or archived, is known only by its row.
            for task_id, row in listed_tasks(document):
                if not any(isinstance(file, Entry) for file in self.project.matches("task", task_id)):
                    rows.append(row)
            rows.sort(key=lambda row: row.split("|")[1].strip().zfill(9))
            table = ["| WBS | Task | Status |", "| --- | ---- | ------ |", *rows]
            document = with_generated(document, "Tasks", "\n".join(table))
        if entry.kind != "milestone":
            document = document.with_fields(updated_at=self.store.now())
        self.put([document])

    def put(self, documents: Iterable[Document], remove: Iterable[str] = ()) -> None:
        """Write documents to the paths that label them, and remove others, all or nothing."""
        files = {doc.label: within_limit(doc.text.encode(errors="replace"), doc.label) for doc in documents}
        State(self.store.root).write({**files, **dict.fromkeys(remove)})


def relative_path(root: str | Path, path: str | Path) -> str:
    """A caller's path as entries spell it: from the root, with slashes."""
    if isinstance(path, str) and not path.startswith(("/", "./")):
        return path
    top, given = Path(root).absolute(), Path(path)
    return (given.relative_to(top) if given.is_relative_to(top) else given).as_posix()


@contextmanager
def writing(store: Store, *, new_ids: bool = False) -> Iterator[Writer]:
    """Take the store's short lock."""
    with State(store.root).locked(), taking_turns(store.shared) if new_ids and store.shared else nullcontext():
        yield Writer(store, store.project())
