"""Entries that make cron, systemd or launchd run `drive`. Each is built for a scheduler's bare environment."""

from __future__ import annotations

import hashlib
import os
import plistlib
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from busdev_runner import UsageError, Workspace

# Settings, never keys: an entry is stored in the clear.
_CARRIED = re.compile(
    r"PATH|HOME|USER|LANG|VIRTUAL_ENV|XDG_CONFIG_HOME|GIT_CONFIG_GLOBAL|CODEX_HOME|CLAUDE_CONFIG_DIR"
    r"|BUS_(PREFERENCES_PATH|CONFIG_DIR|AGENT\w*)"
    r"|BUS_DEV_(AGENT|MODEL\w*|TIMEOUT|SANDBOX|OUTPUT_FORMAT|DOCS_BASE_URL|BACKOFF)"
    r"|(?i:(HTTPS?|ALL|NO)_PROXY)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|XDG_DATA_HOME|(GEMINI_CLI|KIMI_CODE)_HOME"
    r"|CLAUDE_CODE_(USE_[A-Z]+|MAX_RETRIES)|ANTHROPIC_VERTEX_PROJECT_ID|CLOUD_ML_REGION|AWS_(PROFILE|(DEFAULT_)?REGION)"
    r"|GOOGLE_(CLOUD_(PROJECT|LOCATION)|GENAI_USE_\w+|APPLICATION_CREDENTIALS)"
    r"|(ANTHROPIC|OPENAI|GOOGLE|GEMINI|COPILOT|KIMI)_(\w+_)?(BASE_URL|MODEL|MODEL_NAME|PROVIDER_TYPE|OFFLINE)"
)
# What an agent may need, and so is named if it is left out.
_FOR_AGENTS = re.compile(
    r"(ANTHROPIC|OPENAI|CODEX|GOOGLE|GEMINI|CURSOR|COPILOT|KIMI|OPENCODE|QWEN|DASHSCOPE|AWS|AZURE)_\w+"
    r"|CLAUDE_CODE_OAUTH_TOKEN|GH_TOKEN"
)
# An address can hold a secret before its host, in its query, or as a long word in its path.
_SECRET_ADDRESS = re.compile(r"[@?]|//[^/]*/.*[\w-]{24}")


@dataclass(frozen=True)
class Entry:
    name: str
    seconds: int
    command: list[str]
    log: Path
    # The variables that are set now, and that its agents will lack.
    left_out: list[str]

    @property
    def waits_for_its_runs(self) -> bool:
        return any(word.startswith("--until") for word in self.command)

    @property
    def is_nightly(self) -> bool:
        """Then it starts at midnight. Counted from when it was installed, a night could begin at noon."""
        return self.seconds == 24 * 3600 and self.waits_for_its_runs


def entry_for(
    workspace: Workspace, env: Mapping[str, str], program: list[str], seconds: float, options: Sequence[str] = ()
) -> Entry:
    """`options` are those of `drive`."""
    if seconds < 60 or seconds % 60:
        raise UsageError("--every must be a whole number of minutes", "write it like 30m or 4h")
    wanted = sorted(name for name in env if _CARRIED.fullmatch(name) or _FOR_AGENTS.fullmatch(name))
    left_out = [name for name in wanted if not _CARRIED.fullmatch(name) or _holds_secret(name, env[name])]
    settings = [f"{name}={env[name]}" for name in wanted if name not in left_out]
    command = ["/usr/bin/env", *settings, *program, "-C", str(workspace.root), "@drive", *options]
    if not all(word.isprintable() for word in command):
        raise UsageError("a path or a setting has a control character", "a scheduler cannot hold that: rename it")
    unique = hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:6]
    name = f"bus-dev-{re.sub(r'[^A-Za-z0-9]+', '-', workspace.name).strip('-')[:40]}-{unique}"
    return Entry(name, int(seconds), command, workspace.repo.common_dir / "bus-dev-drive.log", left_out)


def _holds_secret(name: str, value: str) -> bool:
    return name.upper().endswith(("_URL", "_PROXY")) and bool(_SECRET_ADDRESS.search(value))


def cron(entry: Entry) -> dict[str, str]:
    minutes, hours = entry.seconds // 60, entry.seconds / 3600
    if minutes < 60 and 60 % minutes == 0:
        when = f"*/{minutes} * * * *"
    elif hours.is_integer() and 24 % hours == 0:
        when = f"0 {'0' if hours == 24 else f'*/{hours:.0f}'} * * *"
    else:
        raise UsageError("cron can only repeat at a time that divides an hour or a day", "use 15m, 4h or 24h, say")

    def quoted(word: str) -> str:
        # cron reads % as a line break. Outside the quotes, \% is right for cron and for a shell alike.
        return r"\%".join(shlex.quote(part) if part else "" for part in word.split("%"))

    return {"crontab": f"{when} {' '.join(map(quoted, entry.command))} >>{quoted(str(entry.log))} 2>&1\n"}


def systemd(entry: Entry) -> dict[str, str]:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})
    command = " ".join(f'"{word.translate(escapes)}"' for word in entry.command)
    service = f"""\
[Unit]
Description=One tick of {entry.name}

[Service]
Type=oneshot
ExecStart={command}
# The dispatched run outlives the tick.
KillMode=process
"""
    when = "OnCalendar=daily" if entry.is_nightly else f"OnActiveSec=1min\nOnUnitActiveSec={entry.seconds // 60}min"
    timer = f"""\
[Unit]
Description=The ticks of {entry.name}

[Timer]
{when}

[Install]
WantedBy=timers.target
"""
    return {
        f"~/.config/systemd/user/{entry.name}.{kind}": text for kind, text in (("service", service), ("timer", timer))
    }


def launchd(entry: Entry) -> dict[str, str]:
    midnight = {"StartCalendarInterval": {"Hour": 0, "Minute": 0}}
    when = midnight if entry.is_nightly else {"StartInterval": entry.seconds}
    # A Mac that went to sleep would stop the night.
    awake = ["/usr/bin/caffeinate", "-i"] if entry.waits_for_its_runs else []
    job = {
        "Label": entry.name,
        "ProgramArguments": [*awake, *entry.command],
        **when,
        "AbandonProcessGroup": True,
        "StandardOutPath": str(entry.log),
        "StandardErrorPath": str(entry.log),
    }
    return {f"~/Library/LaunchAgents/{entry.name}.plist": plistlib.dumps(job).decode()}


SCHEDULERS = {
    "cron": (cron, "add the line with `crontab -e`"),
    "systemd": (
        systemd,
        "save both files, then run `systemctl --user enable --now {name}.timer`; "
        "`loginctl enable-linger` keeps it going after you log out",
    ),
    "launchd": (
        launchd,
        "save it as ~/Library/LaunchAgents/{name}.plist, then run "
        "`launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{name}.plist`",
    ),
}


def default_scheduler(platform: str) -> str:
    """`platform` is as in `sys.platform`."""
    return "launchd" if platform == "darwin" else "cron"


def keychain_warning(scheduler: str, platform: str) -> tuple[str, str] | None:
    """A message and its hint, where an agent's login may be out of a scheduled run's reach."""
    if platform != "darwin":
        return None
    message = f"an agent may not reach a login in the Keychain under {scheduler}"
    if scheduler != "launchd":
        return message, "use `--for launchd`"
    token = "for Claude, CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`"
    return message, f"if so, add its key under EnvironmentVariables ({token}), and `chmod 600` the file"
