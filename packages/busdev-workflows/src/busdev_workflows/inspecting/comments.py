"""A person's comments on lines of a diff, as the text of one revision."""

from __future__ import annotations

import msgspec

from busdev_runner import UsageError, one_line


class Comment(msgspec.Struct, frozen=True):
    # From the repository's root.
    file: str
    text: str
    # None for the whole file. A line that the change has `removed` is numbered as in the old file.
    line: int | None = None
    removed: bool = False
    # That line's text.
    quote: str = ""


def revision_from(words: str, comments_json: str) -> str:
    try:
        comments = msgspec.json.decode(comments_json or "[]", type=list[Comment])
    except msgspec.DecodeError as error:
        raise UsageError(f"the comments cannot be read: {error}") from None
    parts = [f"On {_place(one)}:\n{_quote(one)}{one.text.strip()}" for one in comments if one.text.strip()]
    return "\n\n".join(filter(None, [words.strip(), *parts]))


def _place(comment: Comment) -> str:
    path = one_line(comment.file, 500)
    if comment.line is None:
        return path
    return f"{path}, at the removed line {comment.line}" if comment.removed else f"{path}, line {comment.line}"


def _quote(comment: Comment) -> str:
    return f"> {one_line(comment.quote, 200)}\n" if comment.quote.strip() else ""
