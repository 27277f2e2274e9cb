"""Plainly spelled skips, and which of them are harmless. A runner's report shows all other skips."""

import re
from collections.abc import Iterator, Sequence

from busdev_tasks.evidence.testcode import block_end, definitions, indent_of

_WIDEST_LINE = 1000
_SPELLINGS = (
    r"\b(?:pytest|mark|unittest)\.(?:skip|xfail|importorskip|expectedFailure|SkipTest)",
    r"@skip(?:If|Unless)?\b|\.skipTest\(|\braise SkipTest\b",
    r"\b(?:it|test|describe|suite|context|this)(?:\.\w+)?\.(?:skip|skipIf|only|todo|fixme)\b",
    r"""\.skip\(\s*["'`]|\bx(?:it|test|describe)[( ]\s*["'`]""",
    r"""\bt\.skip\(|\b(?:it|test|describe|suite)\(.*["'`]\s*,\s*\{.*\b(?:skip|todo|only)\s*:(?!\s*(?:false|\d))""",
    r"\b(?:t|b|tb|T\(\))\.Skip(?:f|Now)?\(",
    r"\bmarkTestSkipped\(|\bGTEST_SKIP\(|\(Skip\s*=",
)
SKIP = re.compile("|".join(_SPELLINGS))
# Asking the machine something, as opposed to a condition that is always true.
_PROBE = re.compile(
    r"(?i:exists|is_?file|is_?dir|environ|getenv|platform|version|importorskip|find_spec|which\(|ImportError)"
    r"|\b(?:Stat|LookPath|LookupEnv|IsNotExist|ErrNotExist|GOOS|GOARCH|Short|process\.env|os\.name)\b"
)
_ALWAYS = re.compile(r"(?:\bor|\|\|)\s*(?:[Tt]rue|1)\b|\b(?:[Tt]rue|1)\s*(?:or\b|\|\|)")
_CONDITIONAL = re.compile(r"skipif|skipIf|skipUnless|importorskip|\bskip\s*:|\bif\b|&&|\|\|")
_ASSIGNMENT = re.compile(r"(?:(?:const|let|var)\s+)?(\w+)\s*:?=(?!=)(.*)")


def added_skips(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, bool]]:
    """Each line of `new` that skips, by number from 1, and whether it is a new test that first asks the machine."""
    values = _values(new)
    marks = {f"@{name}" for name, value in values.items() if SKIP.search(value)}
    known, every = {one.name for one in definitions(old)}, definitions(new)
    for number, line in enumerate(new):
        skips = line.strip() in marks or SKIP.search(line[:_WIDEST_LINE])
        if not skips or re.match(r"\s*(?:import|from|#|//)", line):
            continue
        around = [one for one in every if number in one.lines]
        owner = next((one for one in reversed(around) if one.is_test), None)
        if owner:
            is_new = owner.name not in known
        else:  # At the top, a skip that is only given a name skips nothing yet.
            named = _ASSIGNMENT.match(line)
            is_new = not old or bool(named and named[1] != "pytestmark" and "importorskip" not in line)
        yield number + 1, is_new and _asks_first(new, number, values)


def _values(lines: Sequence[str]) -> dict[str, str]:
    """What each name at the top of the file stands for."""
    matches = ((number, _ASSIGNMENT.match(line)) for number, line in enumerate(lines))
    return {match[1]: " ".join(lines[number : block_end(lines, number)]) for number, match in matches if match}


def _asks_first(lines: Sequence[str], number: int, values: dict[str, str]) -> bool:
    statement = " ".join(lines[number : number + 1 if "{" in lines[number] else block_end(lines, number)])
    if alias := re.match(r"\s*@(\w+)\s*$", statement):
        statement = values.get(alias[1], statement)
    condition = statement if _CONDITIONAL.search(statement) else _guard(lines, number)
    # A reason is only words.
    condition = re.sub(r"""(["'`]).*?\1""", '""', condition)
    names = set(re.findall(r"\w+", condition))
    meaning = " ".join([condition, *(re.sub(r"^[^=]*=", "", values[name]) for name in names & values.keys())])
    return bool(_PROBE.search(meaning)) and not _ALWAYS.search(meaning)


def _guard(lines: Sequence[str], number: int) -> str:
    """The `if` or `except` that a line is under, with the line before it, which may get what it tests."""
    depth = indent_of(lines[number])
    above = next((n for n in range(number - 1, -1, -1) if lines[n].strip() and indent_of(lines[n]) < depth), None)
    if above is None or not re.match(r"\s*(?:if|elif|except)\b", lines[above]):
        return ""
    tested = set(re.findall(r"\w+", lines[above]))
    source = (
        lines[above - 1] if above and tested.intersection(re.findall(r"(\w+)\s*:?=(?!=)", lines[above - 1])) else ""
    )
    return f"{source} {lines[above]}"
