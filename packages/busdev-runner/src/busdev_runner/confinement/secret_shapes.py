"""Whether a variable looks like a secret. Every agent and check waits for this, so there are only a few patterns."""

from __future__ import annotations

import re

_SECRET_WORD = re.compile(
    r"(?:^|_)(?:(?<!PUBLIC_)KEYS?|(?:ACCESS|API|APP|AUTH|LICENSE|MASTER|PRIVATE|SECRET)KEY|SECRETS|CREDS|SSHPASS"
    r"|CREDENTIALS?|AUTHORIZATION|BEARER|WEBHOOK"
    # Other words may run into these, as in PGPASSWORD.
    r"|(?!TIKTOKEN)[A-Z\d]*(?:PASSPHRASE|PASSWD|PASSWORD|SECRET|TOKEN))\d*(?:_|$)"
    # These are ordinary words anywhere but at the end.
    r"|_(?:AUTH|AUTH_CONFIG|AUTH_IDENT|COOKIE|JWT|PASS|PAT|PW|PWD)\d*$|^(?:DB)?PASS$"
    r"|^(?:BW_SESSION$|OP_SESSION_)"
)
# A setting about a secret, such as TOKEN_TTL_SECONDS.
_ABOUT_A_SECRET = re.compile(
    r"_(?:ALGORITHM|BACKEND|BUDGET|COUNT|ENABLED|EXPIRY|LENGTH|LIMIT|MINUTES|MODE|MS|SECONDS|SIZE|TIMEOUT|TTL|TYPE)$"
)
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off")
# A password, or a token in the place of the user's name.
URL_LOGIN = re.compile(r"(?<=://)(?:[^\s/:@]*:[^\s/@]+|[\w%.~-]{20,})@")
_SECRET_VALUE = re.compile(
    rf"{URL_LOGIN.pattern}|PRIVATE KEY(?: BLOCK)?-----|AGE-SECRET-KEY-|hooks\.slack\.com/services/"
    # A header, a connection string, a URL's query or a JSON document.
    r"|(?i:(?:authorization|api[-_]?key|password|passwd|secret|[-_?&\"]token|accountkey|[?&;](?:key|pwd|sig))"
    r"[\"']?(?:=|: |:[\"'])\s*(?!false\b|true\b)[^\s;&]{4})"
    r"|(?<![\w/.-])(?:gh[oprsu]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|[rs]k[-_][\w-]{24}|xox[a-z]-[\w-]{20}"
    r"|A[KS]IA[A-Z\d]{16}|AIza[\w-]{35}|ya29\.[\w-]{20}|(?:npm|hf)_[A-Za-z\d]{30}|pypi-Ag[\w-]{20}|hvs\.[\w-]{20}"
    r"|eyJ[\w-]{10,}\.eyJ)"
)


def looks_secret(name: str, value: str) -> bool:
    if value.strip().lower() in _SWITCHES:
        return False
    words = re.sub(r"[^A-Z\d]", "_", name.upper())
    if _SECRET_WORD.search(words) and not _ABOUT_A_SECRET.search(words):
        return True
    return holds_secret(value)


def holds_secret(text: str) -> bool:
    return _SECRET_VALUE.search(text) is not None
