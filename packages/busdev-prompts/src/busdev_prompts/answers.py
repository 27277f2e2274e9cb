"""Taking what was asked for out of an agent's answer, without the talk around it."""

import re
from typing import NamedTuple

_FENCE = re.compile(r"^(`{3,}|~{3,})[ \t]*([\w+.-]*)[ \t]*$", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_OPENING_TALK = re.compile(
    r"(here|sure|okay|ok|certainly|of course|got it|based on|looking at|let me|below|i"
    r"|(the|this|these) (staged )?(diff|changes?|commit))[ ,.!'\u2019]",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(r"\b(message|file|script|prompt|template|answer)\b[^\n:]{0,80}:\**\Z", re.IGNORECASE)
_LABEL = re.compile(r".*:\**|\*\*.*\*\*|#+ .*")
_NO_SUBJECT = re.compile(r"(I|I['\u2019]\w+|Sorry|Unfortunately)[ ,].*|.*\?")
_CLOSING_TALK = re.compile(r"\n\n(let me know|would you like|do you want|i hope|feel free)\b.*\Z", re.IGNORECASE)
_PLAN_HEADING = re.compile(
    r"^[#* ]*(?:suggested |proposed )?split plan\**(?::\**|[ \t]*$)", re.IGNORECASE | re.MULTILINE
)
_NO_PLAN = re.compile(r"\W*(none|n/a|no split( plan)?( is)?( needed)?|not needed)?\W*", re.IGNORECASE)
_REASONING = re.compile(
    r"\A(?:\s*<(think|thinking|thought|thoughts|reasoning|analysis|scratchpad)>.*?(?:</\1>|(?=<commit-message>)|\Z))+",
    re.IGNORECASE | re.DOTALL,
)
_ANY_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_EMPTY_SUBJECT = re.compile(
    r"(\w+(\(.*\))?!?: *)?\W*(wip|work in progress|todo|tmp|temp|commit|stuff|misc|n/a|none|the subject"
    r"|((various|minor|some|small|misc) )?(updates?|fix(es)?|changes?)( (files?|code|stuff))?)?\W*",
    re.IGNORECASE,
)
_LONGEST_SUBJECT = 100


class CommitAnswer(NamedTuple):
    """A commit message, and advice on splitting the commit. Either is empty if the answer had none."""

    message: str
    split_plan: str


def parse_commit_answer(text: str) -> CommitAnswer:
    """Read the answer to the `commit` prompt: in its tags, in a code fence, or plain."""
    text = _REASONING.sub("", _CONTROL.sub("", text))
    plan, text = _take(text, "split-plan")
    message, text = _take(text, "commit-message")
    if plan is None and (heading := _PLAN_HEADING.search(text)):
        text, plan = text[: heading.start()], text[heading.end() :]
    if message is None:
        message = _fenced(_without_label(text.strip()), outermost=False)
    elif _FENCE.match(message.strip()):
        message = unfence(message)
    if message is None:
        message = _without_talk(text.strip())
    message, plan = _REASONING.sub("", message), (plan or "").strip()
    lines = [line.rstrip() for line in message.strip().split("\n")]
    if any(lines[1:2]):  # Git would fold the body into the subject.
        lines.insert(1, "")
    return CommitAnswer("\n".join(lines), "" if _NO_PLAN.fullmatch(plan) else plan)


def commit_message_fault(message: str) -> str | None:
    """Say why a commit message should be asked for again, if it should."""
    subject = message.strip().partition("\n")[0]
    if not subject:
        return "there is no commit message"
    if len(subject) > _LONGEST_SUBJECT:
        return f"the subject has {len(subject)} characters, and should have at most 72"
    return f'the subject "{subject}" does not say what changed' if _EMPTY_SUBJECT.fullmatch(subject) else None


def close_fence(markdown: str) -> str:
    """Close a code fence that was left open, which would swallow whatever follows the text in a file."""
    opening = ""
    for line in markdown.splitlines():
        if fence := _ANY_FENCE.fullmatch(line):
            if not opening:
                opening = line[: fence.end(1)]
            elif fence[1].startswith(opening.lstrip()) and not fence[2].strip():
                opening = ""
    return f"{markdown.rstrip()}\n{opening}" if opening else markdown


def unfence(text: str) -> str:
    """Return the file or JSON that an answer holds, ending in one newline, or "" if it is empty."""
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").strip()
    inner = _fenced(text, outermost=True)
    content = text if inner is None else inner.strip("\n").rstrip()
    return f"{content}\n" if content else ""


def _take(text: str, tag: str) -> tuple[str | None, str]:
    """Return what the last `<tag>` block holds, and the text without it."""
    # A tag that starts a line or follows a label or a sentence is a marker; one in mid-sentence is only a mention.
    openings = list(re.finditer(rf"(?:^|(?<=[:>.!]))[ \t]*<{tag}>", text, re.MULTILINE))
    if not openings:
        return None, text
    before, rest = text[: openings[-1].start()], text[openings[-1].end() :]
    inside, closing, after = rest.rpartition(f"</{tag}>")
    return (inside, before + after) if closing else (rest, before)


def _fenced(text: str, *, outermost: bool) -> str | None:
    """Return what a fence around the whole answer holds; None if there is none, or it is part of the content."""
    fences = list(_FENCE.finditer(text))
    if not fences or text.startswith("#!"):
        return None
    opening, is_json = fences[0], fences[0][2].lower() == "json"
    before = text[: opening.start()].strip()
    is_json_answer = outermost and is_json and "{{" not in before
    if before and not (is_json_answer or _is_talk(before)):
        return None
    end, depth = len(text), 0
    for fence in fences[1:]:
        if not fence[1].startswith(opening[1]):
            continue
        if outermost and not is_json:
            end = end if fence[2] else fence.start()
        elif (depth := depth + (1 if fence[2] else -1)) < 0:
            return text[opening.end() : fence.start()]
    return text[opening.end() : end]


def _is_talk(text: str) -> bool:
    # A message that leads up to an example may end in a colon too, but then it has a subject and a body.
    first = text.partition("\n")[0]
    announces = _ANNOUNCEMENT.search(text) and ("\n\n" not in text or first.endswith("."))
    return bool(announces or _OPENING_TALK.match(text))


def _without_label(text: str) -> str:
    first, _, rest = text.partition("\n")
    return rest.strip() if _LABEL.fullmatch(first.rstrip()) and _FENCE.match(rest.strip()) else text


def _without_talk(text: str) -> str:
    """Empty if the agent only asked or declined."""
    first, _, rest = text.partition("\n")
    first = first.rstrip()
    if _ANNOUNCEMENT.search(first) or (rest and _OPENING_TALK.match(first) and first.endswith((":", ".", "!"))):
        text = rest.strip()
    return "" if _NO_SUBJECT.fullmatch(text.partition("\n")[0].rstrip()) else _CLOSING_TALK.sub("", text)
