"""Lists of definitions, as lines that `cut` can take apart."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from busdev_cli.invocation import Invocation
from busdev_tokens import TokenError


def print_lines(inv: Invocation, rows: Sequence[Mapping[str, str | tuple[str, ...]]], *columns: str) -> None:
    """A line a row, with tabs between these columns; as JSON, the whole rows."""
    if inv.json:
        inv.out_json(rows)
        return
    for row in rows:
        cells = (row[column] for column in columns)
        inv.out("\t".join(cell if isinstance(cell, str) else " ".join(cell) for cell in cells))


def warn_of(inv: Invocation, problems: Iterable[TokenError]) -> None:
    for problem in problems:
        inv.warn(str(problem), problem.hint)
