"""What a listing knows of one file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from busdev_tasks.errors import TaskError
from busdev_tasks.files.document import Document
from busdev_tasks.files.reading import text_of, texts_of
from busdev_tasks.files.rules import CLOSED, MARKER, REVIEWS, RULES, Kind, required_sections


@dataclass(frozen=True, slots=True)
class Entry:
    """A task, feature or milestone. `path` is relative to the store's root, and `digest` changes with the file."""

    kind: Kind
    id: str
    slug: str
    path: str
    digest: str
    name: str
    status: str
    parent: str  # A task's feature, or a feature's milestone.
    priority: str
    template: str
    tags: Sequence[str]
    dependencies: Sequence[str]
    batch: str
    filed_by_agent: bool  # By one that bus-dev started.
    specified: bool  # This and the rest are of features only.
    reviews: Sequence[str]  # The results of review, audit and QA.
    failed_reviews: int

    @property
    def is_open(self) -> bool:
        """Neither done nor cancelled."""
        return self.status not in CLOSED

    @property
    def review_results(self) -> dict[str, str]:
        """A feature's review, audit and qa, each with its result or an empty string."""
        return dict(zip(REVIEWS, self.reviews, strict=False))

    @property
    def is_marker(self) -> bool:
        """A task that only holds its feature back from the driver."""
        return self.kind == "task" and MARKER in self.name.casefold()


@dataclass(frozen=True)
class Broken:
    """A file that cannot be read. `parent` is the feature that its text seems to name, if any."""

    kind: Kind
    id: str
    slug: str
    path: str
    problem: str
    hint: str | None
    parent: str


def canonical(kind: Kind, reference: str) -> str:
    """An id as we write it: `7` is `0007` and `f3` is `F3`."""
    reference = reference.strip()
    if kind == "task":
        return (
            f"{int(reference):04}" if reference.isascii() and reference.isdigit() and len(reference) <= 9 else reference
        )
    return reference.upper() if kind == "feature" else reference.casefold()


def identify(kind: Kind, file_name: str) -> tuple[str, str] | None:
    """The id and slug in a file's name; None if the file is not of this kind."""
    found = RULES[kind].file_name.fullmatch(file_name)
    return (canonical(kind, found["id"]), found[found.lastgroup or "id"]) if found else None


def _ids(links: object) -> list[str]:
    """The ids of a list that may be typed `#3 #4`."""
    return [part.strip() for link in texts_of(links) for part in link.split("#") if part.strip()]


def summarize(document: Document) -> list[Any]:
    """The fields of an entry that come from the file's content, in a form that JSON can hold."""
    kind, fields = document.kind, document.fields
    version = text_of(fields.get("schema_version"))
    if version not in ("", "1"):
        raise TaskError(f"{document.label} has schema_version {version}, and we read 1", "upgrade bus-dev", usage=True)
    links = fields.get("dependencies")
    if isinstance(links, dict) or (isinstance(links, list) and not all(isinstance(link, str) for link in links)):
        raise TaskError(f"{document.label} has dependencies that are not a list of ids", "write [3, 4]", usage=True)
    is_feature = kind == "feature"
    parent = text_of(fields.get("milestone" if is_feature else "feature_id"))
    failures = text_of(fields.get("failed_reviews"))
    return [
        " ".join(text_of(fields.get("name")).split()),
        text_of(fields.get("status")).casefold(),
        canonical("milestone" if is_feature else "feature", parent),
        text_of(fields.get("priority")).upper(),
        "issue" if text_of(fields.get("template")).casefold() == "issue" else "standard",
        texts_of(fields.get("tags")),
        [canonical(kind, link) for link in _ids(links)],
        text_of(fields.get("batch")),
        text_of(fields.get("filed_by")).casefold() == "agent",
        is_feature and all(document.content(name) for name in required_sections(kind, "active")),
        [text_of(fields.get(review)).casefold() for review in REVIEWS] if is_feature else [],
        int(failures) if re.fullmatch(r"[0-9]{1,9}", failures) else 0,
    ]
