"""Acceptance criteria and the proofs that they name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from typing import Any

from busdev_tasks.files.document import Document
from busdev_tasks.files.markdown import blocks, checklist, spans, split_lines
from busdev_tasks.files.rules import CRITERIA
from busdev_tasks.files.state import digest

_BULLET = re.compile(r"^([ \t>]*(?:[-*+]|\d{1,9}[.)]))(?:[ \t]+|$)(?:\[[ xX]\](?![(\[]))?", re.MULTILINE)
_INLINE_PROOF = re.compile(r"\bverify[*_]{0,2}:[*_]{0,2}\s*(`{1,8})(?!`)(.+?)(?<!`)\1(?!`)", re.IGNORECASE)
_COMMENT_PROOF = re.compile(r"#\s*verify:(.*)", re.IGNORECASE)
_BARE_PROOF = re.compile(r"\bverify[*_]{0,2}:[*_]{0,2}\s*+['\"\u2018\u201c]?([a-z][\w-]*)", re.IGNORECASE)
_SCENARIO = re.compile(r"[#*\s]*(Scenario(?: Outline| Template)?:.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Criterion:
    """A list item or a Gherkin scenario. A proof is a script action and its arguments, as they were written."""

    text: str
    proofs: tuple[str, ...]

    def scripts(self) -> dict[str, str]:
        """The script that each proof begins with, by the proof."""
        return {proof: "".join(proof.split()[:1]).strip("'\"") for proof in self.proofs}


def criteria_of(document: Document) -> list[Criterion]:
    """The acceptance criteria of a task or feature: list items, then scenarios and other lines that name a proof."""
    lines = split_lines(document.section(CRITERIA))
    tokens = blocks(lines)
    # A plain bullet is a criterion too: skipping it would make the exam easier than its author wrote it.
    for token in tokens:
        if token.type == "list_item_open" and token.level == 1 and token.map:
            lines[token.map[0]] = _BULLET.sub(r"\1 [ ] ", lines[token.map[0]], count=1)
        elif token.type == "fence" and token.info.strip().casefold() == "gherkin" and token.map:
            for number in range(*token.map):
                lines[number] = re.sub(r"^(\s*)Example:", r"\1Scenario:", lines[number])
    found = []
    for item in checklist(lines):
        own = [lines[number].strip() for number in item.own]
        found.append(Criterion(item.text, (*_inline_proofs(" ".join(own)), *filter(None, map(_comment_proof, own)))))
        for number in item.own:
            lines[number] = ""
    samples = [span for span in spans(tokens, "fence") if not any(_SCENARIO.match(lines[number]) for number in span)]
    hidden = {number for span in (*spans(tokens, "html_block"), *samples) for number in span}
    return found + _scenarios([line.strip() for number, line in enumerate(lines) if number not in hidden])


def criteria_digest(document: Document) -> str:
    """A hash of the criteria's words and proofs. Ticking a box or re-wrapping a line does not change it."""
    words = _BULLET.sub("- ", document.section(CRITERIA)).split()
    proofs = [proof for criterion in criteria_of(document) for proof in ("", *criterion.proofs)]
    return digest("\n".join([*words, *proofs]).encode(errors="replace"))


def bare_proofs(document: Document) -> list[tuple[int, str]]:
    """The line and the first word of each `verify:` in the criteria that has no backticks, and so runs nothing."""
    lines = split_lines(document.section(CRITERIA))
    suspects = [number for number, line in enumerate(lines) if _BARE_PROOF.search(line)]
    if not suspects:
        return []
    comments = {number for span in spans(blocks(lines), "html_block") for number in span}
    found = []
    for number in suspects:
        line = _INLINE_PROOF.sub("", lines[number].strip())
        if number not in comments and not _comment_proof(line) and (match := _BARE_PROOF.search(line)):
            found.append((document.first_line(CRITERIA) + number, match[1]))
    return found


def unrun_proofs(root: Path, bare: Iterable[Sequence[Any]]) -> list[str]:
    """A sentence for each of `bare_proofs` that begins with a script action. Others are prose, as in "by eye"."""
    return [
        f'the proof "{word} ..." on line {line} is not in backticks, so it would not run'
        for line, word in bare
        if word in ("test", "lint") or (root / ".bus/dev" / f"{word[:200]}.sh").exists()
    ]


def heading_that_hides_proofs(document: Document) -> str:
    """A heading among the criteria that ends their section, so that the proofs below it would never run."""
    after = dropwhile(lambda name: name != CRITERIA, (name for name, _ in document.outline))
    strangers = takewhile(lambda name: name.startswith("# "), islice(after, 1, None))
    return next((name[2:] for name in strangers if "verify:" in (name + document.content(name)).casefold()), "")


def _scenarios(lines: list[str]) -> list[Criterion]:
    found: list[tuple[str, list[str]]] = []
    loose: list[str] = []  # Proofs after a blank line: the next scenario's if it follows directly, else the last one's.
    strays: list[Criterion] = []  # A proof that belongs to no item or scenario must still hold.
    in_steps = False
    for line in [*lines, ""]:
        inline = [] if _comment_proof(line) else _inline_proofs(line)
        if proof := _comment_proof(line):
            (found[-1][1] if found and in_steps else loose).append(proof)
        elif scenario := _SCENARIO.match(line):
            found.append((scenario[1], loose))
            loose, in_steps = [], True
        elif not line.startswith(("@", "#")):
            if found:
                found[-1][1].extend(loose)
                loose = []
            in_steps = bool(line)
        if inline and found and in_steps:
            found[-1][1].extend(inline)
        elif inline:
            strays.append(Criterion(line, tuple(inline)))
    strays += [Criterion(f"verify: {proof}", (proof,)) for proof in loose]
    return [Criterion(title, tuple(proofs)) for title, proofs in found] + strays


def _inline_proofs(text: str) -> list[str]:
    return [match[2].strip() for match in _INLINE_PROOF.finditer(text)]


def _comment_proof(line: str) -> str:
    match = _COMMENT_PROOF.match(line)
    proof = match[1].strip() if match else ""
    return proof[1:-1].strip() if proof.startswith("`") and proof.endswith("`") else proof
