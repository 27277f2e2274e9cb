"""Tell why a run failed, and when an exhausted quota comes back."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, tzinfo

from .request import Cause
from .values import one_line

_DETAIL_CHARS = 300
_STATUSES: dict[int, Cause] = {429: "quota", 401: "login", **dict.fromkeys((500, 502, 503, 504, 529), "overloaded")}
_STATUS = r"(429|401|50[0234]|529)\b"
_STATED_STATUS = (
    rf"(?i)(?:status|code|error|http|rejected|required)\W{{1,3}}{_STATUS}|^{_STATUS} [a-z]"
    rf"|\b{_STATUS} (?:too many|unauthorized|service unavailable|bad gateway|gateway time)"
)
# These come with a 429, but are no limit of the account: a short wait helps.
_THROTTLED = r"temporarily limiting requests|not your usage limit|no capacity available"
_PHRASES: dict[Cause, str] = {
    "context": r"(prompt|input) is too long|ran out of room|context.?(window|length|limit).?exceeded"
    r"|maximum context length|exceed\w* .{0,30}context (window|length|limit|size)"
    r"|(input|prompt) token count.{0,30}exceeds|exceeded model token limit",
    "quota": r"(usage|rate|weekly|session|spend) limit|rate_limit|hit your .{0,20}limit|too many requests"
    r"|resource.{1,10}exhausted|(exceeded|exhausted|insufficient).{1,30}quota|(?<!disk )quota exceeded"
    r"|credit balance|out of (credits|extra usage)|spend(ing)? cap|usage (credits|allocation)"
    r"|exhausted your capacity",
    "login": r"not (logged|signed) in|unauthori[sz]ed|unauthenticated|authenticat|auth method|api.?key|\blog ?in\b"
    r"|token (could not be refreshed|has expired)|sign in again|credentials (have |are )?(expired|invalid)",
    "overloaded": r"overloaded|at capacity|capacity (is )?unavailable|high demand|service unavailable"
    r"|internal server error",
    "network": r"connection (refused|reset|error)|unable to connect|econn|enotfound|eai_again|etimedout|fetch failed"
    r"|waiting for network|stream disconnected|error sending request|no running ollama",
}
# Stack frames and start-up chatter say nothing of the cause; a tool's error may quote what the agent read.
_NOISE = (
    r"\s|[{}]|$|Warning: 256-color|YOLO mode|Ripgrep is not|Error executing tool|Node\.js v"
    r"|.*(codex_core::tools|responses_websocket)"
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = r"(\d{1,6}(?:\.\d+)?) ?(d|h|m(?!s|o)|s)[a-z]*"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WHEN = r"(?i)(?:try again|retry|resets?|regain access)(?: (?:at|on|in|after))? "
_ISO_TIME = (
    r"(?P<day>\d{4}-\d\d-\d\d)(?:(?:T|,? (?:at )?)(?P<time>\d\d:\d\d(?::\d\d)?(?:\.\d+)?))?"
    r"(?:(?P<offset>[+-]\d\d:\d\d)|(?P<utc>Z| \(?(?:UTC|GMT)))?"
)
_CLOCK_TIME = (
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:| ?[ap]m)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?(?: \(?(?P<zone>UTC|\w+/[\w/+-]+))?"
)


def last_words(stderr: bytes) -> str:
    """Pick the end of what a runtime wrote to stderr, without the noise."""
    lines = stderr.decode(errors="replace").splitlines()
    return " ".join([line for line in lines if not re.match(_NOISE, line)][-2:])


def diagnose(error: str, status: int | None) -> tuple[Cause, str]:
    """Give the cause of an error, and one line that names its HTTP status if there was one."""
    if status is None and (stated := re.search(_STATED_STATUS, error)):
        status = int(stated[1] or stated[2] or stated[3])
    cause = _cause(error, status)
    # Codex words a 429 as a usage limit, without the number.
    if status is None and cause == "quota" and re.search(r"(?i)usage limit", error):
        status = 429
    detail = one_line(error, _DETAIL_CHARS)
    return cause, f"{detail} (HTTP {status})".lstrip() if status and str(status) not in detail else detail


def _cause(error: str, status: int | None) -> Cause:
    if re.search(_THROTTLED, error, re.IGNORECASE):
        return "overloaded"
    by_phrase = (cause for cause, phrases in _PHRASES.items() if re.search(phrases, error, re.IGNORECASE))
    worded: Cause = next(by_phrase, "other")
    stated = _STATUSES.get(status or 0, worded)
    # A gateway may pass these on as a server error, and a short wait would not help.
    if stated == "overloaded" and worded in ("quota", "context"):
        return worded
    return stated


def is_unreachable(error: str) -> bool:
    """Tell whether an error may come of a proxy that refused the model's host. Any status but 403 is the model's."""
    cause = diagnose(error, None)[0]
    if re.search(_STATED_STATUS, error) or cause in ("quota", "overloaded", "context"):
        return False
    return bool(re.search(rf"\b403\b|tunnel|no answer|{_PHRASES['network']}", error, re.IGNORECASE))


def stated_reset(error: str, now: datetime) -> datetime | None:
    """Read when to try again from an error message. A time with no zone is local."""
    try:
        if epoch := re.search(r"\|(\d{10})\b", error):
            return datetime.fromtimestamp(int(epoch[1]), UTC)
        if iso := re.search(_WHEN + _ISO_TIME, error):
            zone = "Z" if iso["utc"] else iso["offset"] or ""
            return datetime.fromisoformat(f"{iso['day']}T{iso['time'] or '00:00'}{zone}").astimezone(UTC)
        if clock := re.search(_WHEN + _CLOCK_TIME, error):
            return _next_time(clock, now)
        if wait := re.search(_WHEN + rf"((?:{_SPAN}(?:,? (?:and )?)?)+)", error):
            spans = re.findall(_SPAN, wait[1].lower())
            return now + timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in spans))
    except (ValueError, LookupError, OverflowError):
        pass  # no such date, or no such zone
    return None


def _next_time(stated: re.Match[str], now: datetime) -> datetime:
    from zoneinfo import ZoneInfo

    zone: tzinfo | None = ZoneInfo(stated["zone"]) if stated["zone"] else None
    today = now.astimezone(zone).replace(tzinfo=zone, second=0, microsecond=0)
    hour = int(stated["hour"])
    if stated["half"]:
        hour = hour % 12 + (12 if stated["half"].lower() == "pm" else 0)
    moment = today.replace(hour=hour, minute=int(stated["minute"] or 0))
    if stated["month"]:
        month = _MONTHS.index(stated["month"].lower()) + 1
        moment = moment.replace(int(stated["year"] or today.year + (month < today.month)), month, int(stated["day"]))
    elif moment < today:
        moment += timedelta(days=1)
    return moment.astimezone(UTC)
