"""What `do` and an answer end with: all that a reviewer needs, in words and as data."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import Spend
from busdev_runner.result import StepResult
from busdev_runner.text import plural
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import Delivery, start_of_work
from busdev_workflows.hints import command
from busdev_workflows.stamps import stamp_of
from busdev_workflows.standing import Standing, commits_of, standing_of

_STATUSES = {"gate": "waiting", "review": "failed", "kept": "cancelled", "closed": "done"}
_PROSE_LINES = 12


def outcome_data(workspace: Workspace, run: int) -> dict[str, Any]:
    ledger = Ledger.of(workspace.repo)
    standing = standing_of(workspace, ledger.run(run))
    launch, delivery = standing.launch, standing.delivery
    status = _STATUSES.get(standing.kind, standing.kind)
    return {
        "run": run,
        "branch": (launch and launch.target) or None,
        "status": "cancelled" if status == "done" and launch and launch.ended else status,
        "evidence": (delivery and delivery.evidence) or None,
        "commits": commits_of(ledger, run),
        "cost_usd": Spend.of(ledger.attempts(run)).usd,
    }


def outcome_of(workspace: Workspace, run: int, result: StepResult | None = None) -> StepResult:
    """`result`, which is that of the run's flows, with the words and the data of where the run now stands."""
    ledger = Ledger.of(workspace.repo)
    standing = standing_of(workspace, ledger.run(run))
    delivery, text = standing.delivery, ""
    if delivery and standing.kind == "delivered":
        text = f"{describe(workspace, delivery)}\n\n{_next_steps(workspace, standing)}"
    elif delivery and standing.kind == "landed":
        evidence = f", {delivery.evidence}" * bool(delivery.evidence)
        text = f"landed on {delivery.onto or 'HEAD'}: {plural(len(delivery.commits), 'commit')}{evidence}"
    elif standing.kind == "review":
        text = f"{standing.why}\n\n{_next_steps(workspace, standing)}"
    elif standing.kind in ("failed", "stopped"):
        text = _next_steps(workspace, standing)
    return replace(result or StepResult(), text=text, data=outcome_data(workspace, run))


def describe(workspace: Workspace, delivery: Delivery) -> str:
    """The agent's summary, the diffstat, the evidence, the findings and the cost."""
    spend = Spend.of(Ledger.of(workspace.repo).attempts(delivery.run))
    rows = {
        "Branch": f"{delivery.branch}, {plural(len(delivery.commits), 'commit')} for {delivery.onto or 'HEAD'}",
        "Summary": delivery.summary,
        "Changes": "\n".join(
            line.strip() for line in diff_of(workspace, delivery, "--stat=100", "--stat-count=10").splitlines()
        ),
        "Evidence": ": ".join(filter(None, (delivery.evidence, delivery.evidence_summary))),
        "Review": delivery.findings,
        "Cost": str(spend),
    }
    return "\n" + "\n".join(f"{label:<10}{_indented(text)}" for label, text in rows.items() if text.strip())


def diff_of(workspace: Workspace, delivery: Delivery, *options: str) -> str:
    repo, tip = workspace.repo, delivery.commits[-1] if delivery.commits else delivery.base
    plain_diff = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")
    return repo.git(*plain_diff, *options, start_of_work(repo, delivery, tip), tip, "--").decode(errors="replace")


def inbox_data(workspace: Workspace, standing: Standing) -> dict[str, Any]:
    return {
        "run": standing.run.id,
        "title": standing.title,
        "status": _STATUSES.get(standing.kind, standing.kind),
        "why": standing.why,
        "branch": (standing.launch.target or None) if standing.launch else None,
        "evidence": (standing.delivery and standing.delivery.evidence) or None,
        "commands": commands_for(workspace, standing),
        "stamp": stamp_of(workspace, standing),
    }


def commands_for(workspace: Workspace, standing: Standing) -> list[str]:
    """The command lines that a run can take now."""
    run = standing.run.id
    more = {"revise": ' "…"', "accept": ' --reason "…"' * (standing.kind == "review")}
    first = {"running": [command(workspace, "logs", run, "-f")]}.get(standing.kind, [])
    first += [command(workspace, "flow", "continue", run)] * (standing.kind in ("stopped", "failed"))
    return [*first, *(command(workspace, answer, run) + more.get(answer, "") for answer in standing.answers)]


def _next_steps(workspace: Workspace, standing: Standing) -> str:
    return f"{'Next':<10}{'  |  '.join(commands_for(workspace, standing))}"


def _indented(text: str) -> str:
    lines = [line for line in text.strip().splitlines() if line.strip()]
    cut = [f"and {plural(len(lines) - _PROSE_LINES, 'more line')}"] if len(lines) > _PROSE_LINES else []
    return ("\n" + " " * 10).join([*lines[:_PROSE_LINES], *cut])
