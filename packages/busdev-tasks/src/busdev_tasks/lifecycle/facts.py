"""What the checks need to know of a file's text. Reading it is most of their cost, so it can be cached."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from busdev_tasks.evidence.verdicts import verdict_of
from busdev_tasks.files.cache import Cache
from busdev_tasks.files.criteria import bare_proofs, heading_that_hides_proofs
from busdev_tasks.files.document import Document
from busdev_tasks.files.entry import Entry
from busdev_tasks.files.markdown import checklist, prose, split_lines
from busdev_tasks.files.reading import text_of
from busdev_tasks.files.rules import RULES, Kind
from busdev_tasks.files.state import State, digest
from busdev_tasks.files.store import Store

_VERSION = 2  # Raise it whenever `facts_of` changes.
_MISSPELT = {"depends": "dependencies", "depends_on": "dependencies", "feature": "feature_id"}
_LOCATION = r"[^\W\d_][^\s:]{0,200}(?<!\dT\d\d):\d"


class Facts(NamedTuple):
    """Only what follows from the text alone, in a form that JSON can hold."""

    stated_id: str
    estimate_hours: str
    # Each key that is not read, and the one that was meant.
    misspelt_keys: dict[str, str]
    passed_or_forced: bool
    filled_sections: list[str]
    repeated_sections: dict[str, int]
    heading_that_hides_proofs: str
    bare_proofs: list[tuple[int, str]]
    open_questions: list[str]
    solution_lacks_location: bool
    links: list[str]


def facts_of(document: Document) -> Facts:
    fields, sections = document.fields, RULES[document.kind].sections
    counts = Counter(name for name, _ in document.outline if name in sections)
    solution = document.content("Solution").split()
    located = any(re.search(_LOCATION, word) for word in solution if "://" not in word)
    return Facts(
        stated_id=text_of(fields.get("id")),
        estimate_hours=text_of(fields.get("estimate_hours")),
        misspelt_keys={key: meant for key, meant in _MISSPELT.items() if key in fields and meant not in fields},
        passed_or_forced=verdict_of(document) == "PASS" or bool(fields.get("done_forced")),
        filled_sections=[name for name in counts if document.has_content(name)],
        repeated_sections={name: count for name, count in counts.items() if count > 1},
        heading_that_hides_proofs=heading_that_hides_proofs(document),
        bare_proofs=bare_proofs(document),
        open_questions=[
            item.text[:120] for item in checklist(split_lines(document.section("Q&A"))) if not item.checked
        ],
        solution_lacks_location=bool(solution) and not located,
        links=_links(document.text),
    )


def cached_facts(store: Store, kind: Kind, entries: Sequence[Entry]) -> Iterator[Facts]:
    """The facts of every file of a kind. Only those that changed since the last time are read."""
    cache = Cache(State(store.root), f"{kind}-facts", _VERSION)
    cached, fresh = cache.load(), {}
    for entry in entries:
        if (key := entry.digest) in cached:
            fresh[key] = cached[key]
        else:
            document = store.read(entry)
            # The file may have been saved again since it was listed.
            key = digest(document.text.encode())
            fresh[key] = list(facts_of(document))
        yield Facts(*fresh[key])
    if fresh and fresh.keys() != cached.keys():
        cache.save(fresh)


def _links(text: str) -> list[str]:
    """The targets of links to local files."""
    if "](" not in text:
        return []
    return re.findall(r"\]\(([^\s():#<]+)(?:#[^\s()]*)?\)", re.sub(r"`[^`\n]*`", "", prose(split_lines(text))))
