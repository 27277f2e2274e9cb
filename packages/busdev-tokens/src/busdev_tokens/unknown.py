"""What to say of a token that means nothing."""

from collections.abc import Collection, Sequence

from busdev_tokens.builtin import BUILTIN_PIPELINES, OPERATIONS
from busdev_tokens.definitions import Definitions, disabled
from busdev_tokens.errors import TokenError
from busdev_tokens.folder import FOLDER
from busdev_tokens.names import GRAMMAR, is_name, quoted

_SEE_LIST = "`bus-dev list` shows them all"


def unknown_token(
    definitions: Definitions, token: str, used_in: str | None, commands: Collection[str], typed: Sequence[str]
) -> TokenError:
    """The error for a token with no enabled definition, with the likeliest remedy."""
    if is_name(token) and (script := definitions.script(token)):
        return disabled(script)
    subject = f"{quoted(token)}, used in {used_in}," if used_in else quoted(token)
    where = "in this repository" if definitions.in_repository else "outside a repository"
    words = " ".join(typed).split()
    is_sentence = not used_in and _is_sentence(definitions, token, words, commands)
    hint = _do_hint(" ".join(words)) if is_sentence else _hint(definitions, token, commands)
    return TokenError(f"{subject} is not a step or pipeline {where}", hint)


def _is_sentence(definitions: Definitions, token: str, words: list[str], commands: Collection[str]) -> bool:
    """Words in quotes, or several of which two mean nothing. One alone is more likely a slip of the finger."""
    known = {*OPERATIONS, *BUILTIN_PIPELINES, *commands, *definitions.names()}
    strange = [word for word in words if word.removeprefix("@") not in known]
    return bool(strange) if len(token.split()) > 1 else len(words) > 2 and len(strange) > 1


def _do_hint(sentence: str) -> str:
    import shlex

    text = shlex.quote(sentence) if sentence.isprintable() and len(sentence) <= 200 else "TEXT"
    return f"to have it built, run `bus-dev do {text}`"


def _hint(definitions: Definitions, token: str, commands: Collection[str]) -> str:
    import difflib

    if token in commands:
        return f'"{token}" is a command: it comes first on the line, and is not chained with steps'
    if is_name(token) and (variants := definitions.variants(token)):
        missing = ".ps1 or .bat" if definitions.windows else ".sh"
        return f"{FOLDER}/{token}{variants[0]} is for another platform; add a {missing} beside it"
    known = {*OPERATIONS, *BUILTIN_PIPELINES, *commands, *filter(is_name, definitions.names())}
    wanted = token.lower()
    misnamed = sorted(file for file in definitions.files if file.lower().partition(".")[0] == wanted)
    if misnamed and wanted not in known:
        rule = "a definition is NAME.yml, NAME.txt or NAME.sh, with NAME in lower case" if is_name(wanted) else GRAMMAR
        return f"{quoted(f'{FOLDER}/{misnamed[0]}')} is ignored: {rule}"
    for close in difflib.get_close_matches(wanted[:200], sorted(known), n=1):
        found = [] if close in OPERATIONS else definitions.named(close)
        source = f" ({found[0].source})" if found else ""
        return f'did you mean "{close}"{source}? {_SEE_LIST}'
    return _SEE_LIST if definitions.in_repository else "go to the repository that defines it, or name that with -C DIR"
