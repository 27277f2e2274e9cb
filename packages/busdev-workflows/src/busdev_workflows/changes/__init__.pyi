from . import events as events, store as store
from .attention import inbox as inbox
from .causes import last_failure as last_failure
from .flow_summaries import flow_summaries as flow_summaries
from .model import (
    Assignment as Assignment,
    Change as Change,
    Done as Done,
    Failed as Failed,
    Landed as Landed,
    Rejected as Rejected,
    Request as Request,
    Stopped as Stopped,
    Waiting as Waiting,
    Work as Work,
    Worker as Worker,
)
from .observe import refresh as refresh
from .outcome import commands_for as commands_for, inbox_data as inbox_data
from .reconcile import reconcile as reconcile
from .transitions import MovedOn as MovedOn
from .view import View as View, stack_of as stack_of, unfinished as unfinished, view_of as view_of
