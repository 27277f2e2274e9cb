from .checkouts import CheckoutNeeds as CheckoutNeeds, Checkouts as Checkouts
from .checks.guessing import Guess as Guess, guess_checks as guess_checks
from .checks.scripts import ScriptAction as ScriptAction, lint_action as lint_action
from .errors import ToolchainError as ToolchainError
from .managers import (
    manager_files as manager_files,
    manager_stand_ins as manager_stand_ins,
    trust_variables as trust_variables,
)
from .protocol import (
    Command as Command,
    Downloads as Downloads,
    Linter as Linter,
    RegistrySources as RegistrySources,
    Toolchain as Toolchain,
)
from .registry import settings_pattern as settings_pattern, toolchains as toolchains
