from . import events as events
from .clock import Cancellation as Cancellation, Clock as Clock
from .declaration import (
    DECLARED as DECLARED,
    LARGEST_ID as LARGEST_ID,
    Attach as Attach,
    Command as Command,
    FromFile as FromFile,
    RunId as RunId,
    Stamp as Stamp,
    Word as Word,
    command as command,
    flags_of as flags_of,
    options_of as options_of,
    parameters_of as parameters_of,
    run_number as run_number,
    switch as switch,
    word_of as word_of,
)
from .errors import (
    PAUSED as PAUSED,
    Cancelled as Cancelled,
    Cause as Cause,
    Failure as Failure,
    Outage as Outage,
    Paused as Paused,
    UsageError as UsageError,
    did_you_mean as did_you_mean,
    exit_code as exit_code,
    message_of as message_of,
)
from .files import (
    SIZE_LIMIT as SIZE_LIMIT,
    read_input as read_input,
    read_text as read_text,
    write_atomic as write_atomic,
)
from .flags import (
    Flag as Flag,
    Line as Line,
    Takes as Takes,
    Value as Value,
    looks_like_flag as looks_like_flag,
    read_line as read_line,
)
from .host import CommandLine as CommandLine, Host as Host, Question as Question, Reporter as Reporter, ignore as ignore
from .ignored.freezing import frozen as frozen
from .marks import LOCKS as LOCKS, started_by_bus_dev as started_by_bus_dev
from .messages import (
    Diagnostics as Diagnostics,
    Event as Event,
    Failed as Failed,
    JobEnded as JobEnded,
    Note as Note,
    Output as Output,
    PhaseEnded as PhaseEnded,
    PhaseStarted as PhaseStarted,
    Printed as Printed,
    Problem as Problem,
    as_text as as_text,
)
from .project.definitions import catalog as catalog, preference_pipelines as preference_pipelines
from .registry import register as register
from .result import StepResult as StepResult, Table as Table
from .running import run_steps as run_steps
from .runs.claim import Claim as Claim
from .runs.pool import Job as Job, JobResult as JobResult, run_pool as run_pool
from .scripts import (
    in_users_checkout as in_users_checkout,
    run_script as run_script,
    sandbox_for as sandbox_for,
    script_environment as script_environment,
)
from .step import (
    Contract as Contract,
    Step as Step,
    StepContext as StepContext,
    find_step as find_step,
    open_step as open_step,
)
from .text import (
    TAIL_LIMIT as TAIL_LIMIT,
    Tail as Tail,
    elapsed as elapsed,
    listed as listed,
    one_line as one_line,
    outcome_word as outcome_word,
    plain as plain,
    plural as plural,
)
from .workspace import MODULE_ROOT as MODULE_ROOT, Options as Options, Run as Run, Workspace as Workspace
