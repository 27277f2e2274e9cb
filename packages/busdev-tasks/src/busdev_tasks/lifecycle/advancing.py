"""The moves that follow from a feature's phase, with no more for a person or an agent to decide."""

import json
from collections.abc import Sequence
from contextlib import suppress

from busdev_tasks.errors import TaskError
from busdev_tasks.files.entry import Entry
from busdev_tasks.files.rules import REVIEWS
from busdev_tasks.files.store import Store
from busdev_tasks.lifecycle.batch import create_batch
from busdev_tasks.lifecycle.phases import next_step
from busdev_tasks.lifecycle.transitions import transition


def settle(store: Store, feature: str) -> Entry:
    """Move a feature as far as it can go without a task or a review, and return it as it then is."""
    entry = store.project().find("feature", feature)
    if entry.status == "backlog":
        with suppress(TaskError):  # It lacks sections, and stays for a person to specify.
            transition(store, "feature", entry.id, "active")
    while True:
        project = store.project()
        entry = project.find("feature", entry.id)
        if (step := next_step(project, entry)).action != "move":
            return entry
        transition(store, "feature", entry.id, step.target)


def follow_review(store: Store, feature: str, review: str, proof: str = "") -> str | None:
    """Act on a recorded review, audit or qa. The last pass makes the feature done.

    A fail files a task whose criterion has this `proof`, returns the feature to active, and gives the task's id;
    unless the feature has failed too often, and waits for a person.
    """
    if review not in REVIEWS:
        raise TaskError(f'"{review}" is not a kind of review', "use review, audit or qa", usage=True)
    project = store.project()
    entry = project.find("feature", feature)
    step = next_step(project, entry)
    if entry.status != "verifying" or step.action is None:
        return None
    if entry.review_results[review] != "fail":
        if (step.action, step.target) == ("move", "done"):
            transition(store, "feature", entry.id, "done")
        return None
    item = _fix_task(entry, review, store.read(entry).content(REVIEWS[review]), proof)
    (filed,) = create_batch(store, json.dumps([item]), feature=entry.id)
    transition(store, "feature", entry.id, "active")
    return filed


def _fix_task(feature: Entry, review: str, findings: str, proof: str) -> dict[str, str | Sequence[str]]:
    criterion = "AC1. Each finding is fixed, and has a test that failed before."
    return {
        "name": f"Fix what the {review} of {feature.id} found",
        "priority": "P1",
        "background": f"The {review} of {feature.id} ({feature.name}) failed with these findings.\n\n{findings}",
        "acceptance_criteria": [f"{criterion} verify: `{proof}`" if proof else criterion],
        "design": f"Keep to the feature's design. The {review} is done again afterwards.",
        "plan": ["Reproduce each finding with a test.", "Fix its cause.", "Run the checks."],
    }
