"""A row of the table, and how it is judged and printed."""

from typing import NamedTuple

from support.bench.lab import Cost

# Ten times the input may cost ten times as much, and a little noise.
GROWTH_LIMIT = 11
HEADER = """\
| Work | Time | Baseline | Ratio | At a tenth | At most | Growth: time, memory | Holds |
|---|---|---|---|---|---|---|---|"""


class Row(NamedTuple):
    work: str
    cost: Cost
    baseline: str
    figure: float
    limit: float
    # Whether the limit binds at a tenth of the size too.
    at_any_size: bool = False


def against(work: str, cost: Cost, name: str, baseline: Cost, limit: float, *, at_any_size: bool = False) -> Row:
    return Row(work, cost, f"{name}, {baseline.seconds:.3f} s", cost.seconds / baseline.seconds, limit, at_any_size)


def in_starts(work: str, cost: Cost, bare_start: Cost, limit: float) -> Row:
    return against(work, cost, "a start", bare_start, limit, at_any_size=True)


def line(full: Row, tenth: Row) -> tuple[str, bool]:
    time, memory = full.cost.seconds / tenth.cost.seconds, full.cost.megabytes / tenth.cost.megabytes
    at_full = full.figure <= full.limit and max(time, memory) <= GROWTH_LIMIT
    at_a_tenth = tenth.figure <= tenth.limit or not tenth.at_any_size
    small = f"{tenth.figure:.2f}" if tenth.at_any_size else f"({tenth.figure:.2f})"
    cells = [full.work, f"{full.cost.seconds:.2f} s", full.baseline, f"{full.figure:.2f}", small, f"{full.limit:g}"]
    cells += [f"{time:.1f}, {memory:.1f}", "NO" if not at_full else "yes" if at_a_tenth else "NOT at a tenth"]
    return f"| {' | '.join(cells)} |", at_full and at_a_tenth
