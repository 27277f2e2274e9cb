"""Tables for people. Cells are text, never markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from busdev_runner import one_line

_STYLES = {
    **dict.fromkeys(("ok", "done", "passed", "released", "PASS"), "green"),
    **dict.fromkeys(("failed", "killed", "blocked", "FAIL"), "red"),
    **dict.fromkeys(("running", "paused", "cancelled", "skipped", "PARTIAL"), "yellow"),
}


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]], *, colours: bool) -> str:
    """Aligned columns, a line a row however long, so that `grep` works; results are coloured on a terminal."""
    padded: list[Sequence[str]] = list(zip(*map(_column, zip(header, *rows, strict=True)), strict=True))
    if colours:
        from rich.style import Style

        padded[0] = [Style(bold=True).render(cell) for cell in padded[0]]
        padded[1:] = [[Style.parse(_STYLES.get(c.strip(), "none")).render(c) for c in row] for row in padded[1:]]
    return "".join("  ".join(row).rstrip() + "\n" for row in padded)


def _column(values: Sequence[object]) -> list[str]:
    """Its cells, all of one width. Most values repeat, so each is looked at once."""
    texts = ["" if value is None else str(value) for value in values]
    cells = {text: one_line(text) for text in set(texts)}
    widths = list(map(len if "".join(cells.values()).isascii() else _width, cells.values()))
    widest = max(widths)
    padded = {text: cell + " " * (widest - width) for (text, cell), width in zip(cells.items(), widths, strict=True)}
    return [padded[text] for text in texts]


def _width(cell: str) -> int:
    from rich.cells import cell_len

    return cell_len(cell)
