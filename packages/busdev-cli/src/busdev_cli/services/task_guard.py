"""Tells writes to task, feature and milestone files that went through the CLI from direct edits."""

from __future__ import annotations

from busdev_cli.services.watch import Watch
from busdev_cli.state.run import Run


def judge_task_files(run: Run, watch: Watch) -> tuple[set[str], set[str]]:
    """The changed files of these kinds that the journal explains, and those that it does not."""
    from busdev_cli.services.task_repository import exam_digest
    from busdev_cli.services.tasks import open_store

    after, difference = watch.look()
    vouched: set[str] = set()
    tampered: set[str] = set()
    if watch.repo.root != run.module.repo.root:
        return vouched, tampered
    store = open_store(run.inv, run.module, run.project)
    prefix = f"{run.module.scope}/" if run.module.scope else ""
    paths = {file.path.removeprefix(prefix): file.path for file in difference.files if file.path.startswith(prefix)}
    files = {name: (watch.before.read(path), after.read(path)) for name, path in paths.items() if store.kind_of(name)}
    earlier = {line for old, _ in files.values() for line in _verdict_lines(old)}
    rewritten = any(name == ".bus/dev.yml" or name.startswith(".bus/dev/") for name in paths)
    for name, (old, new) in files.items():
        # A verdict from checks that the agent rewrote, if only for a while, is from an exam of its own choosing.
        added = _verdict_lines(new) - earlier
        own_exam = any(rewritten or exam_digest(run.module).encode() not in line for line in added)
        (vouched if store.explains(name, old, new) and not own_exam else tampered).add(paths[name])
    return vouched, tampered


def _verdict_lines(data: bytes | None) -> set[bytes]:
    return {line for line in (data or b"").splitlines() if line.startswith(b"verdict:")}
