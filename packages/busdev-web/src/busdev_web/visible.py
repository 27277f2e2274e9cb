"""Text from agents and repositories, with nothing in it that acts or hides."""

from __future__ import annotations

import re

# Controls, the marks that reorder or hide text, and the stand-ins for bytes that are no UTF-8.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400


def visible(text: str) -> str:
    """An escape character becomes ␛, and so on."""
    return _HIDDEN.sub(_picture, text)


def _picture(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(_CONTROL_PICTURES + code) if found[0] < " " else f"⟨U+{code:04X}⟩"
