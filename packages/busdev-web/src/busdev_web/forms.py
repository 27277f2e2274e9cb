"""What a request gives: the parameters of its address, or a form with its files."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request

from busdev_runner import UsageError
from busdev_runner.agents import Attachment

_LARGEST_FORM = 50 * 1024 * 1024


@dataclass(frozen=True)
class Given:
    values: dict[str, str]
    # Each file's name and content.
    files: list[tuple[str, bytes]] = field(default_factory=list)

    def text(self, name: str) -> str:
        return self.values.get(name, "")

    def number(self, name: str) -> int | None:
        return as_number(self.values[name], name) if name in self.values else None

    def attachments(self) -> list[Attachment]:
        return [Attachment(*file) for file in self.files]


def as_number(text: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text):
        raise UsageError(f"{name} has to be a number")
    return int(text)


async def given_by(request: Request) -> Given:
    if request.method != "POST":
        return Given(dict(request.query_params) | request.path_params)
    if as_number(request.headers.get("content-length", ""), "the length of a form") > _LARGEST_FORM:
        raise UsageError("the text and its files are over the limit of 50 MB", "go back, and send less")
    given = Given({})
    try:
        async with request.form(max_part_size=_LARGEST_FORM) as form:
            for name, value in form.multi_items():
                if not isinstance(value, UploadFile):
                    given.values[name] = value
                elif value.filename:
                    given.files.append((value.filename, await value.read()))
    except HTTPException as error:
        raise UsageError(f"the form cannot be read: {error.detail}") from None
    given.values.update(request.path_params)
    return given
