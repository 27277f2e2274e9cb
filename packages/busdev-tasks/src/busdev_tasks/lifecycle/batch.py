"""Creating many tasks at once: all of them or none."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import TYPE_CHECKING, Any

from busdev_tasks.errors import TaskError
from busdev_tasks.files.bodies import clean_body
from busdev_tasks.files.criteria import criteria_of
from busdev_tasks.files.document import Document, section_name
from busdev_tasks.files.entry import canonical
from busdev_tasks.files.markdown import BOM, blocks, checklist, one_line, split_lines
from busdev_tasks.files.project import ordered
from busdev_tasks.files.reading import text_of, within_limit
from busdev_tasks.files.rules import CRITERIA, required_sections
from busdev_tasks.files.state import digest
from busdev_tasks.files.store import Store, Writer, writing
from busdev_tasks.lifecycle.create import new_task

if TYPE_CHECKING:
    from busdev_tasks.lifecycle.batch_model import BatchTask

_HINT = "`bus-dev task schema` prints the format; nothing was created"
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)
# Strings come first, so that nothing inside one is taken for a comment or a comma.
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\r\n]*', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[]}])', re.DOTALL)


def batch_schema() -> dict[str, Any]:
    """The JSON Schema of a batch."""
    from busdev_tasks.lifecycle.batch_model import BATCH

    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Task batch", **BATCH.json_schema()}


def create_batch(store: Store, text: str, *, feature: str = "") -> list[str]:
    """Create the tasks of a JSON batch and return their ids. The same batch again returns the same ids.

    `feature` is for items that name none.
    """
    items = _parse(text)
    with writing(store, new_ids=True) as writer:
        feature = feature and writer.project.find("feature", feature).id
        batch = digest(json.dumps([feature, *(item.model_dump(exclude_defaults=True) for item in items)]).encode())[:12]
        earlier = [task for task in writer.project.entries("task") if task.batch == batch]
        if any(task.is_open for task in earlier):
            return [task.id for task in earlier[-len(items) :]]
        documents = _documents(writer, items, feature, batch)
        writer.put(documents.values())
    return list(documents)


def check_batch(store: Store, text: str, *, feature: str = "") -> list[Document]:
    """The tasks that a batch would give, if each could start and be verified. Nothing is written."""
    items, writer = _parse(text), Writer(store, store.project())
    documents = _documents(writer, items, feature and writer.project.find("feature", feature).id, "")
    for item, document in zip(items, documents.values(), strict=True):
        lacks = _lacks(document)
        if not (criteria := criteria_of(document)) or not all(criterion.proofs for criterion in criteria):
            lacks.append("a proof (verify: `SCRIPT ARGUMENTS`) in every criterion")
        if lacks:
            raise TaskError(f'the task "{item.name}" lacks {", ".join(lacks)}', "without that it cannot be verified")
    return list(documents.values())


def _documents(writer: Writer, items: list[BatchTask], feature: str, batch: str) -> dict[str, Document]:
    first = writer.next_number("task")
    ids = [canonical("task", str(first + index)) for index in range(len(items))]
    links = _links(writer, items, ids)
    return {
        task_id: _document(writer, task_id, item, {"dependencies": links[task_id], "batch": batch}, feature)
        for task_id, item in zip(ids, items, strict=True)
    }


def _lacks(document: Document) -> list[str]:
    """What keeps a new task from todo, by the names that a batch uses."""
    needed = required_sections("task", "todo", text_of(document.fields.get("template")))
    lacks = [name.casefold().replace(" ", "_") for name in needed if not document.content(name)]
    if not all(question.checked for question in checklist(split_lines(document.section("Q&A")))):
        lacks.append("an answer to each question")
    return lacks


def _parse(text: str) -> list[BatchTask]:
    from pydantic import ValidationError

    from busdev_tasks.lifecycle.batch_model import BATCH

    within_limit(text.encode(errors="replace"), "the batch")
    try:
        data = json.loads(_strict_json(text.removeprefix(BOM)), object_pairs_hook=_object)
        return BATCH.validate_python(data["tasks"] if isinstance(data, dict) and set(data) == {"tasks"} else data)
    except ValidationError as error:
        problems = "; ".join(_problem(found["loc"], found["msg"]) for found in error.errors()[:10])
        counting = " (items count from 0)" if problems.startswith("item") else ""
        raise TaskError(f"the batch is not valid{counting}: {problems}", _HINT, usage=True) from error
    except (ValueError, RecursionError) as error:
        raise TaskError(f"the batch is not JSON: {error}", _HINT, usage=True) from error


def _strict_json(text: str) -> str:
    """The JSON in a Markdown fence, less its // comments and trailing commas. Each line keeps its number."""
    if _FENCE.search(text):
        lines = split_lines(text)
        fences = [token for token in blocks(lines) if token.type == "fence" and token.map]
        if len(fences) != 1 or not fences[0].map:
            raise TaskError(f"the batch has {len(fences)} code fences; put all tasks in one", _HINT, usage=True)
        text = "\n" * (fences[0].map[0] + 1) + fences[0].content
    for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or " ", text)
    return text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep the last of two equal keys, and lose the other in silence."""
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise TaskError(f'an item of the batch has the key "{twice[0]}" twice', _HINT, usage=True)
    return dict(pairs)


def _problem(place: tuple[int | str, ...], message: str) -> str:
    return (f"item {' '.join(map(str, place[:2]))}: " if place else "") + message[0].lower() + message[1:]


def _links(writer: Writer, items: list[BatchTask], ids: list[str]) -> dict[str, list[str]]:
    """The dependencies of each new task, as ids."""
    labels: dict[str, list[str]] = {}
    for task_id, item in zip(ids, items, strict=True):
        for label in {item.key or item.name, item.name}:
            labels.setdefault(label, []).append(task_id)

    def resolve(item: BatchTask, link: str) -> str:
        found = labels.get(link) or [task.id for task in writer.project.matches("task", link)]
        if len(found) != 1:
            problem = "more than one task" if found else "no item of the batch and no existing task"
            raise TaskError(f'"{item.name}" depends on "{link}", which names {problem}', _HINT, usage=True)
        return found[0]

    by_id = dict(zip(ids, items, strict=True))
    links = {key: list(dict.fromkeys(resolve(item, str(x)) for x in item.dependencies)) for key, item in by_id.items()}
    shown = {key: f"{item.key or item.name} (item {ids.index(key)})" for key, item in by_id.items()}
    ordered({shown[key]: [shown[link] for link in own if link in shown] for key, own in links.items()})
    return links


def _document(writer: Writer, task_id: str, item: BatchTask, extra: dict[str, object], feature: str) -> Document:
    template = one_line(item.template or "").casefold()
    bodies = {
        name: clean_body("task", name, _markdown(name, value))[0]
        for field, value in item.model_dump().items()
        if value and (name := section_name("task", field))
    }
    fields = {
        "template": template,
        "feature_id": writer.project.find("feature", item.feature_id).id if item.feature_id else feature,
        "priority": item.priority,
        "tags": [one_line(tag) for tag in item.tags],
        "estimate_hours": item.estimate_hours,
    }
    document = new_task(writer.store, task_id, item.name, fields | extra, bodies)
    return document if _lacks(document) else writer.noted(document.with_fields(status="todo"), "backlog → todo")


def _markdown(name: str, value: str | list[str]) -> str:
    if isinstance(value, str):
        return value
    bullet = "- [ ] " if name in (CRITERIA, "Plan") else "- "
    entries = (re.sub(r"^[-*] (\[[ xX]\] )?", "", entry) for entry in value if entry)
    return "\n".join(bullet + "\n  ".join(entry.splitlines()) for entry in entries)
