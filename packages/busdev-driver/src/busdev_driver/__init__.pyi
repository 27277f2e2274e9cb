from .advancing import advance_feature as advance_feature, start_wave as start_wave
from .dispatches import has_worked as has_worked
from .moments import end_of as end_of, start_of as start_of
from .night import drive_until as drive_until
from .reports.gathering import report as report
from .schedule import (
    SCHEDULERS as SCHEDULERS,
    default_scheduler as default_scheduler,
    entry_for as entry_for,
    keychain_warning as keychain_warning,
)
from .ticks import tick as tick
from .worker import carry_out_dispatch as carry_out_dispatch
