"""`drive schedule`."""

import sys
from typing import Annotated

from busdev_cli.commands.tasks.drive import Jobs, Until, night_options
from busdev_cli.invocation import Invocation
from busdev_driver import SCHEDULERS, default_scheduler, entry_for, keychain_warning
from busdev_runner import StepResult, UsageError, Word, command
from busdev_runner.project import catalog
from busdev_runner.settings import FILE, seconds

_CRON_LINE_LIMIT = 1000
_DEFAULT_SCHEDULER = default_scheduler(sys.platform)


@command("drive schedule", "bus-dev drive schedule --every 4h --for systemd")
def schedule(
    inv: Invocation,
    *,
    every: Annotated[str, Word("TIME", "The time between ticks.")] = "4h",
    scheduler: Annotated[str, Word("cron|systemd|launchd", "The scheduler.", flags=("--for",))] = _DEFAULT_SCHEDULER,
    until: Until = None,
    jobs: Jobs = 1,
) -> None:
    """Print an entry that runs `drive`, with absolute paths and today's PATH. It installs nothing."""
    workspace = inv.workspace()
    if scheduler.lower() not in SCHEDULERS:
        raise UsageError(f'"{scheduler}" is not a scheduler', f"use one of {', '.join(SCHEDULERS)}")
    render, advice = SCHEDULERS[scheduler.lower()]
    entry = entry_for(workspace, inv.env, inv.own_program(), seconds(every, "--every"), night_options(inv, until, jobs))
    files, project = render(entry), workspace.settings
    if project.budget.usd_per_day is None and project.budget.tokens_per_day is None:
        hint = f"set `budget: {{usd_per_day: 10, tokens_per_day: 5000000}}` in {FILE}"
        inv.warn("no budget is set, so nothing limits what the ticks spend", hint)
    if entry.left_out:
        message = f"the entry leaves out {', '.join(entry.left_out)}, as it is stored in the clear"
        inv.warn(message, "give the scheduler those that the agent needs, or log the agent in")
    if warning := keychain_warning(scheduler.lower(), sys.platform):
        inv.warn(*warning)
    if project.notify is None:
        inv.warn("nothing will tell you when you are needed", f"name a script action under `notify` in {FILE}")
    else:
        catalog(workspace).script(project.notify)
    if len(files.get("crontab", "")) > _CRON_LINE_LIMIT:
        inv.warn("many crons refuse a line of over 1,000 characters", "run this again with a shorter PATH")
    shown = "\n".join(f"# {name}\n{text}" if len(files) > 1 else text for name, text in files.items())
    inv.show(StepResult(text=shown.rstrip(), data=files))
    inv.note(advice.format(name=entry.name))
