"""One command line in many modules: all are checked, then each is run."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

from busdev_cli.errors import Failure
from busdev_cli.invocation import Execute, Invocation
from busdev_cli.module import require_module
from busdev_cli.services.definitions import catalog, variables
from busdev_cli.services.superproject import FIRST, Child, repositories
from busdev_cli.streams import send, writer
from busdev_cli.text import listed, plural
from busdev_cli.workflows.defining import read_stdin
from busdev_cli.workflows.pool import Job, Result, run_pool
from busdev_tokens import TokenError


def preflight(inv: Invocation, execute: Execute, children: Sequence[Child], words: list[str]) -> None:
    """Check the command line in every module. A fault that many share is reported once."""
    faults: dict[tuple[int, str], list[str]] = {}
    options = replace(inv.options, check=True, quiet=True, verbose=0)
    # Only git is asked side by side: the rest is Python, which threads would slow.
    checking = replace(inv, stdout=writer(len), options=options, repositories=repositories(inv, children))
    for child in children:
        inv.cancel.check()
        errors = io.StringIO()
        if code := execute(words, child.entered(replace(checking, stderr=errors))):
            faults.setdefault((code, errors.getvalue()), []).append(child.name)
    for (_, report), names in faults.items():
        send(inv.stderr, "".join(f"[{listed(names, 5)}] {line}\n" for line in report.splitlines()))
    if faults:
        count = sum(map(len, faults.values()))
        message = f"the check failed in {count} of {plural(len(children), 'module')}, so nothing was run"
        hint = "mend each in its own folder, or leave it out with --skip"
        raise Failure(message, hint, code=next(iter(faults))[0])


def run_each(
    inv: Invocation,
    execute: Execute,
    children: Sequence[Child],
    words: list[str],
    *,
    workers: int,
    keep_going: bool,
    outputs: Mapping[str, TextIO],
) -> list[Result]:
    """Run the command line in each module. One that is in `outputs` prints its result there."""
    # Every module is to get the same definition, and a pipe can be read only once.
    given = read_stdin(inv) if words[:2] in (["action", "set"], ["script", "set"]) else None

    def run(number: int, child: Child, inv: Invocation) -> int:
        if workers == 1:
            inv.note(f"each: {child.name} ({number}/{len(children)})")
        stdin = inv.stdin if given is None else io.StringIO(given, newline="")
        return execute(words, child.entered(replace(inv, stdin=stdin, stdout=outputs.get(child.name, inv.stdout))))

    first = frozenset(child.name for child in children if child.name == FIRST)
    jobs = [
        Job(
            child.name,
            partial(run, number, child),
            after=first - {child.name},
            resources=_written(child.entered(inv), words) if workers > 1 else frozenset(),
        )
        for number, child in enumerate(children, 1)
    ]
    return run_pool(inv, jobs, workers=workers, keep_going=keep_going)


def _written(inv: Invocation, words: list[str]) -> frozenset[Path]:
    """The working trees that the command line writes to: the module's, and with `triage` the docs repository."""
    module = require_module(inv)
    trees = {module.repo.root}
    tokens = catalog(inv, module)
    # Any word may be a token, also within `retry --on-fail=a,b` or `-fa`; a wrong guess only costs a wait.
    for word in set(re.split(r"(?:^| )-f|[ ,=]", " ".join(words))):
        try:
            steps = tokens.expand([word]).steps if word.startswith("@") or tokens.defines(word) else ()
        except TokenError:
            continue
        triages = word == "triage" or any(step.name == "triage" for step in steps)
        if triages and (docs := variables(inv, module)["DOCS_REPO_ROOT"]):
            trees.add(Path(docs).resolve())
    return frozenset(trees)
