"""The files of a store as they were when first asked for, and how they refer to one another."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property

from busdev_tasks.errors import TaskError
from busdev_tasks.files.entry import Broken, Entry, canonical
from busdev_tasks.files.rules import Kind, known_status


class Project:
    """A view of the files. Each kind is listed once, on first use; ask the store again after a write."""

    def __init__(
        self,
        list_kind: Callable[[Kind], tuple[list[Entry], list[Broken]]],
        list_others: Callable[[Kind], list[str]] = lambda _: [],
    ) -> None:
        self._list_others = list_others
        self._list = cache(list_kind)
        self._indexes: dict[Kind, dict[str, list[Entry | Broken]]] = {}

    def entries(self, kind: Kind) -> list[Entry]:
        """The readable files of a kind, in order of id."""
        return self._list(kind)[0]

    def broken(self, kind: Kind) -> list[Broken]:
        """The files of a kind that cannot be read."""
        return self._list(kind)[1]

    def skipped(self, kind: Kind) -> list[str]:
        """The paths in a kind's folder, if none of them is named as ours: it may be another tool's folder."""
        return [] if any(self._list(kind)) else self._list_others(kind)

    def matches(self, kind: Kind, reference: str) -> list[Entry | Broken]:
        """Every file that an id, or a feature's slug, names."""
        if kind not in self._indexes:
            files: list[Entry | Broken] = [*self.entries(kind), *self.broken(kind)]
            by_id, by_slug = defaultdict(list), defaultdict(list)
            for file in files:
                by_id[file.id].append(file)
                if kind == "feature":
                    by_slug[canonical(kind, file.slug)].append(file)
            self._indexes[kind] = {**by_slug, **by_id}
        index = self._indexes[kind]
        return index.get(reference) or index.get(canonical(kind, reference), [])

    def find(self, kind: Kind, reference: str) -> Entry:
        """The one readable file that a reference names."""
        found = self.matches(kind, reference)
        if not found:
            raise TaskError(f'there is no {kind} "{reference}"', f"`bus-dev {kind} list` shows them all", usage=True)
        if len(found) > 1:
            same_id = found[0].id == found[1].id
            hint = f"run `bus-dev task renumber {shlex.quote(found[-1].path)}`" if same_id else "name it by its id"
            raise TaskError(f"{kind} {reference} is more than one file: {', '.join(f.path for f in found)}", hint)
        if isinstance(found[0], Broken):
            raise TaskError(found[0].problem, found[0].hint)
        return found[0]

    def ids(self, kind: Kind, references: Iterable[str]) -> list[str]:
        """The ids that these references name, each once."""
        return list(dict.fromkeys(self.find(kind, reference).id for reference in references))

    def tasks_of(self, feature: Entry) -> list[Entry]:
        """The tasks of a feature."""
        return self._tasks_by_feature.get(feature.id, [])

    def select_tasks(self, *, status: str | None = None, feature: str = "", ready: bool = False) -> list[Entry]:
        """The tasks that pass every filter that is given. A feature that has no file here can still be named."""
        found, status = self.entries("task"), status and known_status("task", status)
        if feature:
            strays = [task for task in found if task.parent == canonical("feature", feature)]
            known = self.matches("feature", feature)
            found = self.tasks_of(self.find("feature", feature)) if known or not strays else strays
        return [task for task in found if (not status or task.status == status) and (not ready or self.is_ready(task))]

    def features_of(self, milestone: Entry) -> list[Entry]:
        """The features of a milestone."""
        return [feature for feature in self.entries("feature") if feature.parent == milestone.id]

    def unreadable_tasks_of(self, feature: Entry) -> list[Broken]:
        """The unreadable task files that may belong to a feature."""
        return [file for file in self.broken("task") if file.parent in ("", feature.id, feature.slug.upper())]

    def unmet(self, entry: Entry) -> list[str]:
        """The dependencies that are not known to be done."""
        return [link for link in entry.dependencies if not self._is_done(entry.kind, link)]

    def is_ready(self, task: Entry) -> bool:
        """Whether a task can be worked on now."""
        return self.obstacle(task) is None

    def obstacle(self, task: Entry, before: Collection[str] = (), *, promote: bool = False) -> str | None:
        """Why a task cannot run, even after the tasks `before` it. With `promote`, one in backlog may."""
        if task.is_marker:
            return "it is a marker, which holds its feature back"
        if task.status not in ("todo", "wip", "testing") and not (promote and task.status == "backlog"):
            return f"it is {task.status}"
        waits = [other for other in self.unmet(task) if other not in before]
        return f"it depends on {', '.join(waits)}" if waits else None

    def in_order(self, tasks: Iterable[Entry]) -> list[Entry]:
        """These tasks, each after those of them that it depends on."""
        by_id = {task.id: task for task in tasks}
        graph = {key: [link for link in task.dependencies if link in by_id] for key, task in by_id.items()}
        return [by_id[key] for key in ordered(graph)]

    def cycle_through(self, entry: Entry) -> bool:
        """Whether a file depends on itself, however indirectly."""
        return entry.id in self._unsortable[entry.kind] and entry.id in self.needed_by(entry)

    def needed_by(self, entry: Entry) -> set[str]:
        """The ids of all that a file depends on, however indirectly."""
        seen: set[str] = set()
        queue = [entry]
        while queue:
            for link in queue.pop().dependencies:
                for file in self.matches(entry.kind, link):
                    if isinstance(file, Entry) and file.id not in seen:
                        seen.add(file.id)
                        queue.append(file)
        return seen

    @cached_property
    def _unsortable(self) -> dict[Kind, set[str]]:
        """The ids on or behind a cycle, found once so that checking every file stays linear."""
        from contextlib import suppress
        from graphlib import CycleError, TopologicalSorter

        result: dict[Kind, set[str]] = {"task": set(), "feature": set(), "milestone": set()}
        for kind, left in result.items():
            sorter: TopologicalSorter[str] = TopologicalSorter()
            for entry in self.entries(kind):
                left.add(entry.id)
                sorter.add(entry.id, *(file.id for link in entry.dependencies for file in self.matches(kind, link)))
            with suppress(CycleError):
                sorter.prepare()
            while ready := sorter.get_ready():
                left.difference_update(ready)
                sorter.done(*ready)
        return result

    @cached_property
    def _tasks_by_feature(self) -> dict[str, list[Entry]]:
        groups = defaultdict(list)
        for task in self.entries("task"):
            if task.parent and (features := self.matches("feature", task.parent)):
                groups[features[0].id].append(task)
        return groups

    def _is_done(self, kind: Kind, reference: str) -> bool:
        found = self.matches(kind, reference)
        return len(found) == 1 and isinstance(found[0], Entry) and found[0].status == "done"


def ordered(graph: Mapping[str, Iterable[str]]) -> list[str]:
    """The keys, each after those that it depends on."""
    from graphlib import CycleError, TopologicalSorter

    try:
        return [key for key in TopologicalSorter(graph).static_order() if key in graph]
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise TaskError(f"the dependencies form a cycle: {cycle}", "remove one of them", usage=True) from error
