"""`runs`, `runs show` and `runs diff`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_cli.views.runs import print_run, run_listing
from busdev_runner import LARGEST_ID, Failure, StepResult, Word, command, plain, run_number
from busdev_runner.commands import last_changing_run
from busdev_runner.events import Output
from busdev_runner.ledger import Ledger
from busdev_runner.runs import patch_path
from busdev_workflows.changes import refresh

_Id = Annotated[int | None, run_number("Default: the latest.", "[ID]")]


@command("runs", "bus-dev runs --limit 5")
def runs(inv: Invocation, *, limit: Annotated[int, Word("N", "How many.", least=1)] = 20) -> StepResult:
    """List the runs of this repository and its worktrees, the newest first."""
    workspace = inv.workspace()
    refresh(workspace)
    ledger = Ledger.of(workspace.repo)
    return run_listing(inv, ledger, ledger.runs(min(limit, LARGEST_ID)))


@command("runs show", "bus-dev runs show 12")
def show(inv: Invocation, run_id: _Id = None) -> None:
    """Show a run's steps, and where its prompts, output and patches are."""
    ledger = Ledger.of(inv.workspace().repo)
    if not (found := [ledger.run(run_id)] if run_id else ledger.runs(1)):
        raise Failure("no runs yet", "`bus-dev plan` makes one")
    print_run(inv, ledger, found[0])


@command("runs diff", "bus-dev runs diff | git apply --stat")
def diff(inv: Invocation, run_id: _Id = None) -> None:
    """Print what a run's agent steps changed, as a patch. Without ID: the latest run that changed a file."""
    workspace = inv.workspace()
    ledger = Ledger.of(workspace.repo)
    run = ledger.run(run_id) if run_id else last_changing_run(ledger, workspace)
    if any(change.files is None for change in ledger.changes(run.id)):
        hint = f"`bus-dev undo {run.id}` records and lists them, and takes them back only with --force"
        inv.warn(f"the last changes of run {run.id} are not recorded yet", None if run.state == "running" else hint)
    patches = [patch_path(ledger, change) for change in ledger.changes(run.id) if change.paths]
    if not all(patch.exists() for patch in patches):
        raise Failure(f"the patches of run {run.id} were pruned", f"`bus-dev runs show {run.id}` names its files")
    text = b"".join(patch.read_bytes() for patch in patches).decode(errors="surrogateescape")
    if inv.json:
        inv.out_json({"id": run.id, "patch": text})
    else:
        inv.emit(Output(plain(text) if "stdout" in inv.terminals else text))
