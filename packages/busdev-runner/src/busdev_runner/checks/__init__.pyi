from .as_steps import run_checks as run_checks, validate_checks as validate_checks, watched_check as watched_check
from .background import in_background as in_background, may_overlap as may_overlap
from .baseline import baseline_of as baseline_of, why_unjudged as why_unjudged
from .checkouts import (
    copy_dependencies as copy_dependencies,
    prepared_workspace as prepared_workspace,
    tear_down as tear_down,
    workspace_in as workspace_in,
)
from .in_flows import check_commit as check_commit, users_ignored_files as users_ignored_files
from .judging import Verdict as Verdict
from .on_commit import CleanChecks as CleanChecks
from .packages import is_test as is_test, is_usable as is_usable, with_touched_packages as with_touched_packages
from .planning import (
    guessed_scripts as guessed_scripts,
    how_to_add as how_to_add,
    names_no_checks as names_no_checks,
    plan_checks as plan_checks,
    tested_packages as tested_packages,
)
from .result import CheckResult as CheckResult, known_failures_warning as known_failures_warning
from .running import (
    DEFAULT_CHECKS as DEFAULT_CHECKS,
    FAILING_AT as FAILING_AT,
    NO_CHECKS as NO_CHECKS,
    check_commands as check_commands,
    check_names as check_names,
    check_timeout as check_timeout,
    run_setup as run_setup,
    set_up as set_up,
)
