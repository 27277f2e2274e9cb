from . import event_log as event_log
from .event_log import decode_event as decode_event, encode_event as encode_event
from .following import follow_events as follow_events
from .ledger import CONFINED as CONFINED, Ledger as Ledger
from .records import (
    AttemptRow as AttemptRow,
    RunRow as RunRow,
    Spend as Spend,
    StateEnd as StateEnd,
    StateRow as StateRow,
    StepRow as StepRow,
    Total as Total,
)
from .reported_tests import kept_output as kept_output
from .summary import files_changed as files_changed, summary as summary
