"""The variables that a check's result depends on."""

from __future__ import annotations

import re

from busdev_runner.confinement.mode import confines, sandbox_wanted
from busdev_runner.confinement.variables import script_filter
from busdev_runner.scripts import script_environment
from busdev_runner.workspace import Workspace

# These differ between two terminals, or two commands, of one person at one machine.
_VOLATILE = re.compile(
    "|".join(
        (
            # The shell. What PATH leads to is compared in its place.
            r"_|PWD|OLDPWD|SHLVL|PATH|PS[0-4]|LS_COLORS|(DIRENV|STARSHIP|ATUIN|POSH|_P9K|P9K|__MISE)_\w+",
            r"FNM_MULTISHELL_PATH",
            # The terminal
            r"TERM|COLORTERM|COLORFGBG|TERM_(PROGRAM\w*|SESSION_ID)|TERMINAL_EMULATOR|LC_TERMINAL\w*|G?(PG_)?TTY",
            r"WINDOWID|WINDOW|STY|TMUX|TMUX_PANE|ZELLIJ\w*|SHELL_SESSION_ID|VTE_VERSION|WT_(SESSION|PROFILE_ID)",
            r"(ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL|TERMINATOR|TILIX|WARP|VSCODE)_\w+",
            # The login, or the service
            r"SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|XDG_(SESSION_ID|VTNR|ACTIVATION_TOKEN)|WSL_INTEROP",
            r"DESKTOP_STARTUP_ID|SECURITYSESSIONID|XPC_\w+|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID",
            # Ours. Whether a check is confined is compared by itself.
            r"BUS_DEV_(LOCKS|MODULE_ROOT|SANDBOX|AGENT|MODEL\w*|TIMEOUT|OUTPUT_FORMAT|BACKOFF)",
        )
    )
)


def lasting_variables(workspace: Workspace, check: str) -> dict[str, str]:
    """What the script action `check` gets, less the variables that only tell where and how bus-dev was started."""
    given = script_environment(workspace, check)
    if sandbox_wanted(workspace):
        given = script_filter(workspace, check, confined=confines(workspace)).apply(given)
    return {name: value for name, value in given.items() if not _VOLATILE.fullmatch(name)}
