from . import superproject as superproject
from .definitions import (
    catalog as catalog,
    defines as defines,
    script_actions as script_actions,
    variables as variables,
)
from .installing import (
    SETUP as SETUP,
    due_setup as due_setup,
    has_set_up as has_set_up,
    keeping_hooks as keeping_hooks,
    module_with_script as module_with_script,
    note_setup as note_setup,
    script_files as script_files,
    setup_script as setup_script,
)
from .step_settings import NAMES as NAMES, Setting as Setting, StepSettings as StepSettings
from .superproject import Child as Child
from .task_repository import in_verdict as in_verdict, outside_verdict as outside_verdict
