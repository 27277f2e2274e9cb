"""`logs`."""

from datetime import datetime
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_cli.waiting import Activity
from busdev_runner import Failure, command, run_number, switch
from busdev_runner.events import CheckFailed, as_text
from busdev_runner.ledger import Ledger, encode_event, follow_events


@command("logs", "bus-dev logs", "bus-dev logs 12 -f")
def logs(
    inv: Invocation,
    run_id: Annotated[int | None, run_number("Default: the latest.")] = None,
    *,
    follow: Annotated[bool, switch("Go on until the run ends.", "--follow", "-f")] = False,
) -> None:
    """Print what happened in a run, or is happening. As JSON, an event a line."""
    ledger = Ledger.of(inv.workspace().repo)
    if not (found := [ledger.run(run_id)] if run_id else ledger.runs(1, status="running") or ledger.runs(1)):
        raise Failure("no runs yet", '`bus-dev do "…"` makes one')
    shown, zone = False, inv.now().tzinfo
    activity = Activity()
    for at, event in follow_events(ledger, found[0].id, inv.cancel, live=follow):
        shown = True
        if (phase := activity.follow(event)) and not inv.json:
            inv.out(f"{datetime.fromtimestamp(at, zone):%H:%M:%S} {phase}")
        if inv.json:
            inv.out_json(encode_event(event, at))
        elif inv.flags.verbose or event.level not in ("silent", "detail") or isinstance(event, CheckFailed):
            start = f"{datetime.fromtimestamp(at, zone):%H:%M:%S} " + "".join(f"[{job}] " for job in event.jobs)
            inv.out(start + as_text(event).rstrip("\n").replace("\n", "\n" + " " * 9))
    if not shown:
        inv.note(f"run {found[0].id} has no events; those of old runs are pruned")
