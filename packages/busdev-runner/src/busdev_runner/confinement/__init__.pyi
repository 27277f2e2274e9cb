from .autorun import HOW_TO_ALLOW as HOW_TO_ALLOW, guard_for as guard_for
from .mode import (
    check_sandbox as check_sandbox,
    confines as confines,
    how_to_turn_off as how_to_turn_off,
    record_unconfined as record_unconfined,
    sandbox_mode as sandbox_mode,
    sandbox_problem as sandbox_problem,
)
from .runtime_needs import refuse_obstacles as refuse_obstacles, runtime_needs as runtime_needs
