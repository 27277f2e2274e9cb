"""Tables for people. Cells are text, never markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from busdev_cli.invocation import Invocation
from busdev_runner.events import Output
from busdev_runner.text import one_line

_STYLES = {
    **dict.fromkeys(("ok", "done", "passed", "released", "PASS"), "green"),
    **dict.fromkeys(("failed", "killed", "blocked", "FAIL"), "red"),
    **dict.fromkeys(("running", "paused", "cancelled", "skipped", "PARTIAL"), "yellow"),
}


def print_table(
    inv: Invocation,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    stream: Literal["stdout", "stderr"] = "stdout",
) -> None:
    """Aligned columns, a line a row however long, so that `grep` works; results are coloured on a terminal."""

    cells = [list(header), *([one_line("" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = [[cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells]
    if inv.colours(stream):
        from rich.style import Style

        padded[0] = [Style(bold=True).render(cell) for cell in padded[0]]
        padded[1:] = [[Style.parse(_STYLES.get(c.strip(), "none")).render(c) for c in row] for row in padded[1:]]
    inv.emit(Output("".join("  ".join(row).rstrip() + "\n" for row in padded), stream))


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)
