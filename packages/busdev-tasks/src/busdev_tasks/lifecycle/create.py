"""New files, and new ids for duplicates."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from busdev_tasks.errors import TaskError
from busdev_tasks.files.bodies import clean_body
from busdev_tasks.files.document import Document, headings, section_name, yaml_value
from busdev_tasks.files.entry import canonical
from busdev_tasks.files.markdown import BOM, one_line, split_lines
from busdev_tasks.files.rules import PRIORITIES, RULES, WRITTEN_BY_US, Kind
from busdev_tasks.files.store import Store, relative_path, writing

MAX_TITLE, MAX_SLUG_BYTES = 300, 60


def create_task(
    store: Store,
    title: str,
    *,
    feature: str = "",
    depends: Sequence[str] = (),
    template: str = "",
    priority: str = "",
    text: str = "",
) -> str:
    """Create a task in backlog and return its id. Headings in `text` may name its sections; the rest is Background."""
    bodies = _sections_in(text)
    with writing(store, new_ids=True) as writer:
        task_id = canonical("task", str(writer.next_number("task")))
        fields = {
            "template": one_line(template).casefold(),
            "feature_id": feature and writer.project.find("feature", feature).id,
            "priority": _priority(priority),
            "dependencies": writer.project.ids("task", depends),
        }
        writer.put([new_task(store, task_id, title, fields, bodies)])
    return task_id


def _sections_in(text: str) -> dict[str, str]:
    lines = split_lines(text.removeprefix(BOM))
    starts = {one.line: section_name("task", one.title) for one in headings(lines)}
    parts: dict[str, list[str]] = {}
    name = "Background"
    for number, line in enumerate(lines):
        if (named := starts.get(number)) and named not in (*WRITTEN_BY_US, "Testing", "Review"):
            name = named
        else:
            parts.setdefault(name, []).append(line)
    return {name: body for name, own in parts.items() if (body := clean_body("task", name, "".join(own))[0])}


def create_feature(
    store: Store, title: str, *, milestone: str = "", depends: Sequence[str] = (), priority: str = ""
) -> str:
    """Create a feature in backlog and return its id."""
    title = clean_title(title)
    with writing(store, new_ids=True) as writer:
        feature_id, slug = f"F{writer.next_number('feature')}", _slug(title, "feature")
        if writer.project.matches("feature", slug) or re.fullmatch(r"f\d+", slug):  # A slug is an address too.
            slug += f"-{feature_id.lower()}"
        fields = {
            "id": feature_id,
            "name": title,
            **_fresh(store),
            "milestone": milestone and writer.project.find("milestone", milestone).id,
            "priority": _priority(priority),
            "dependencies": writer.project.ids("feature", depends),
        }
        path = f"{store.features_dir}/{feature_id}_{slug}.md"
        writer.put([_render("feature", path, f"# {feature_id}: {title}", fields, RULES["feature"].sections)])
    return feature_id


def create_milestone(store: Store, title: str) -> str:
    """Create a milestone and return its slug."""
    title = clean_title(title)
    slug = re.sub(r"^(readme|index)$", r"\1-milestone", _slug(title, "milestone"))
    with writing(store) as writer:
        if writer.project.matches("milestone", slug):
            raise TaskError(f'there is already a milestone "{slug}"', "choose another title", usage=True)
        path = f"{store.milestones_dir}/{slug}.md"
        writer.put([_render("milestone", path, f"# {title}", {"name": title}, RULES["milestone"].sections)])
    return slug


def renumber(store: Store, path: str | Path) -> str:
    """Give a task or feature file a new id, and return it. Other files' links keep meaning the old id."""
    path = relative_path(store.root, path)
    kind = store.kind_of(path)
    with writing(store, new_ids=True) as writer:
        entry = next((e for e in writer.project.entries(kind or "task") if e.path == path), None)
        if entry is None or entry.kind == "milestone":
            hint = "give the path of a file that `bus-dev task list` or `bus-dev feature list` shows"
            raise TaskError(f"{path} is not a readable task or feature file", hint, usage=True)
        if len(writer.project.matches(entry.kind, entry.id)) == 1:
            raise TaskError(f"no other file has the id {entry.id}", "renumber fixes duplicates only")
        number = writer.next_number(entry.kind)
        new_id = f"F{number}" if entry.kind == "feature" else canonical("task", str(number))
        text = re.sub(rf"(?m)^(#{{1,2}} ){entry.id}(?=[.:] )", rf"\g<1>{new_id}", store.read(entry).text, count=1)
        document = Document(entry.kind, text, f"{store.folders[entry.kind]}/{new_id}_{entry.slug}.md")
        document = document.with_fields(updated_at=store.now(), **({"id": new_id} if entry.kind == "feature" else {}))
        writer.put([writer.noted(document, f"renumbered from {entry.id}")], remove=[path])
    return new_id


def new_task(
    store: Store, task_id: str, title: str, fields: Mapping[str, object], bodies: Mapping[str, str] | None = None
) -> Document:
    """A task's first text."""
    title = clean_title(title)
    unused = "Design" if fields.get("template") == "issue" else "Root Cause"
    sections = {name: hint for name, hint in RULES["task"].sections.items() if name != unused}
    path = f"{store.tasks_dir}/{task_id}_{_slug(title, 'task')}.md"
    front = {"name": title, **_fresh(store), **fields, "filed_by": "agent" * store.actor.supervised}
    document = _render("task", path, f"## {task_id}. {title}", front, sections)
    for name, body in (bodies or {}).items():
        document = document.with_section(name, body)
    return document


def clean_title(title: str) -> str:
    """A title on one line."""
    title = one_line(title)
    if not title:
        raise TaskError("the title is empty", "say in a few words what is to be done", usage=True)
    if len(title) > MAX_TITLE:
        raise TaskError(
            f"the title is over the limit of {MAX_TITLE} characters", "put the rest in a section", usage=True
        )
    return title


def _render(kind: Kind, path: str, title: str, fields: Mapping[str, object], hints: Mapping[str, str]) -> Document:
    front = "".join(f"{key}: {yaml_value(value)}\n" for key, value in fields.items() if value)
    marks = "#" * RULES[kind].level
    parts = [f"{marks} {name}\n" + (f"\n<!-- {hint} -->\n" if hint else "") for name, hint in hints.items()]
    return Document(kind, "\n".join([f"---\nschema_version: 1\n{front}---\n", f"{title}\n", *parts]), path)


def _fresh(store: Store) -> dict[str, str]:
    now = store.now()
    return {"status": "backlog", "created_at": now, "updated_at": now}


def _slug(title: str, fallback: str) -> str:
    """Letters and digits of any script, joined by dashes, short enough for any file system."""
    text = unicodedata.normalize("NFKC", title).casefold()
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
    return "-".join(words).encode()[:MAX_SLUG_BYTES].decode(errors="ignore").strip("-") or fallback


def _priority(priority: str) -> str:
    if priority.upper() not in ("", *PRIORITIES):
        raise TaskError(f'"{priority}" is not a priority', f"use one of {', '.join(PRIORITIES)}", usage=True)
    return priority.upper()
