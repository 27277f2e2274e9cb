"""What agents may spend: in a day and in a run, by the module's budget and by its superproject's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import busdev_gitops as gitops
from busdev_runner.errors import Failure, Outage, UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import Spend
from busdev_runner.settings.project import FILE, Budget, read_settings
from busdev_runner.settings.sparse import absent_rules
from busdev_runner.workspace import Run, Workspace

# The kind of fact that holds what a run had spent when its own limit last stopped it.
_STOPPED = "budget stop"
# While an agent works, an estimate gets the benefit of the doubt: one that stops itself can still report its cost.
_DOUBT = 0.8


class _Account(NamedTuple):
    budget: Budget
    ledgers: list[Ledger]
    # Where it is set, if that is not the module.
    origin: str = ""


class Limit(NamedTuple):
    key: str
    most: float
    used: float
    # The likely cost of the tokens for which none was reported.
    estimated: float = 0
    origin: str = ""
    # Whose spend it counts: all in these ledgers, or only that of one run.
    ledgers: Sequence[Ledger] = ()
    run: int | None = None

    @property
    def unit(self) -> str:
        return self.key.partition("_")[0]

    @property
    def name(self) -> str:
        """The same for every agent that is held to it."""
        return f"{self.key} {self.ledgers[0].folder} {self.run}"

    def counts(self, ledger_folder: str, run: int) -> bool:
        return self.run in (None, run) and any(str(ledger.folder) == ledger_folder for ledger in self.ledgers)

    @property
    def left(self) -> float:
        return self.most - self.used - self.estimated

    def __str__(self) -> str:
        in_usd = self.key.startswith("usd")
        used = f"${self.used:.4f}" if in_usd else f"{self.used:,.0f} tokens"
        most = f"{self.most:g}" if in_usd else f"{self.most:,.0f}"
        when = "today" if self.key.endswith("day") else "in this run"
        more = f" and about ${self.estimated:.4f} for unfinished steps" if self.estimated else ""
        origin = f" in {self.origin}" if self.origin else ""
        return f"the budget is spent: {used} {when}{more}, and {self.key} is {most}{origin}"


def spent_today(workspace: Workspace) -> str | None:
    """Which daily limit has been reached, in words."""
    accounts = _accounts(workspace, Ledger.of(workspace.repo))
    limits = (limit for account in accounts for limit in _daily(account, workspace.now()))
    return next((str(limit) for limit in limits if limit.left <= 0), None)


class Allowance:
    """The limits on a run's agents. They are read anew each time, as other agents may be spending too."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._accounts = _accounts(run.workspace, run.ledger)

    @property
    def common_ledger(self) -> Ledger:
        """That of the outermost project, which every agent that shares a limit with this run can find."""
        return self._accounts[-1].ledgers[0] if self._accounts else self.run.ledger

    def limits(self) -> list[Limit]:
        now = self.run.now()
        limits = (limit for account in self._accounts for limit in (*_daily(account, now), *self._of_run(account)))
        # `.inf` is YAML for no limit, and no number to hand to an agent.
        return [limit for limit in limits if math.isfinite(limit.most)]

    def is_overdrawn(self) -> bool:
        """Whether an agent that is at work must be stopped."""
        return any(limit.used + _DOUBT * limit.estimated >= limit.most for limit in self.limits())

    def has_room(self) -> bool:
        """Whether there are limits, and something is left of each."""
        limits = self.limits()
        return bool(limits) and all(limit.left > 0 for limit in limits)

    def stop(self, step: str = "") -> Failure:
        """The error for the limit that is nearest to being reached."""
        run = self.run
        limit = min(self.limits(), key=lambda one: one.left / (one.most or 1))
        message = f"{step} was stopped: {limit}" if step else str(limit)
        where = f"`budget` is set in {limit.origin or FILE}"
        if limit.key.endswith("day"):
            return Outage(message, f"it starts afresh at midnight; {where}")
        if not run.budget_stops:
            run.budget_stops.append(self._before())
        spend = self._spend()
        run.ledger.remember(_STOPPED, str(run.id), {"usd": spend[0], "tokens": spend[1], "estimated": spend[2]})
        # Unattended, the same work would be started again and again, so there it counts as a failure.
        error = Failure if run.host.unattended else Outage
        return error(message, f"run it again, or `bus-dev flow continue` for a flow, to allow as much again; {where}")

    def _of_run(self, account: _Account) -> Iterator[Limit]:
        budget = account.budget
        if budget.usd_per_run is None and budget.tokens_per_run is None:
            return
        usd, tokens, estimated = (now - then for now, then in zip(self._spend(), self._before(), strict=True))
        whose = (account.origin, [self.run.ledger], self.run.id)
        if budget.usd_per_run is not None:
            yield Limit("usd_per_run", budget.usd_per_run, usd, max(estimated, 0), *whose)
        if budget.tokens_per_run is not None:
            yield Limit("tokens_per_run", budget.tokens_per_run, tokens, 0, *whose)

    def _spend(self) -> tuple[float, float, float]:
        run = self.run
        spend = Spend.of(run.ledger.attempts(run.id))
        return spend.usd or 0, spend.tokens or 0, run.ledger.unpriced_in(run.id)

    def _before(self) -> tuple[float, float, float]:
        """What no longer counts: the spend up to a stop after which a person told the run to go on."""
        run = self.run
        if run.budget_stops:
            return run.budget_stops[0]
        stop = run.ledger.fact(_STOPPED, str(run.id))
        return (stop["usd"], stop["tokens"], stop["estimated"]) if stop else (0, 0, 0)


def budgets(workspace: Workspace, ledger: Ledger) -> list[Budget]:
    """The module's own, and those of its superprojects."""
    return [account.budget for account in _accounts(workspace, ledger)]


def _daily(account: _Account, now: datetime) -> Iterator[Limit]:
    budget = account.budget
    if budget.usd_per_day is None and budget.tokens_per_day is None:
        return
    spends = [ledger.spend_today(now) for ledger in account.ledgers]
    whose = (account.origin, account.ledgers)
    if budget.usd_per_day is not None:
        # A cost comes only with the final event, so steps that time out would otherwise be free.
        unpriced = sum(ledger.unpriced_today(now) for ledger in account.ledgers)
        yield Limit("usd_per_day", budget.usd_per_day, sum(one.usd or 0 for one in spends), unpriced, *whose)
    if budget.tokens_per_day is not None:
        yield Limit("tokens_per_day", budget.tokens_per_day, sum(one.tokens or 0 for one in spends), 0, *whose)


def _accounts(workspace: Workspace, ledger: Ledger) -> list[_Account]:
    budget, repo = workspace.settings.budget, workspace.repository
    accounts = []
    if budget != Budget():
        accounts.append(_Account(budget, _ledgers(repo) if repo and not workspace.scope else [ledger]))
    if repo is None:
        return accounts
    # From the main checkout, as a worktree may be anywhere.
    for folder in (repo.main_root / workspace.scope).parents:
        if not (folder / ".git/info/sparse-checkout").is_file() and not (folder / FILE).is_file():
            continue
        above = gitops.locate(folder, workspace.env, "off")
        if above is None or above.root != folder:
            continue
        if not (folder / FILE).is_file() and FILE not in absent_rules(above, folder):
            continue
        if Ledger.of(repo) in (ledgers := _ledgers(above)):
            try:
                budget = read_settings(folder, above).budget
            except UsageError as error:
                raise UsageError(f"in the superproject {folder}, {error}", error.hint) from None
            accounts.append(_Account(budget, ledgers, str(folder / FILE)))
    return accounts


def _ledgers(repo: gitops.Repository) -> list[Ledger]:
    """Those of a repository, which its folders share, and of the submodules below it."""
    found = [Ledger.of(repo)]
    for path in gitops.declared_submodules(repo):
        folder = (repo.main_root / path).resolve()
        inside = repo.main_root in folder.parents and (folder / ".git").exists()
        if inside and (child := gitops.locate(folder, repo.env, "off")) and child.root == folder:
            found += _ledgers(child)
    return list(dict.fromkeys(found))
