from . import defining as defining, loop as loop, retry as retry
from .adopt import adopt as adopt
from .configuration import general_rows as general_rows, step_rows as step_rows
from .each import check_each as check_each, run_each as run_each
from .init import create_module as create_module, plan_module as plan_module
from .preflight import COMMIT as COMMIT, prepare as prepare
from .set_preferences import remove_preference as remove_preference, store_preference as store_preference
from .undo import last_changing_run as last_changing_run
