from .backends import confined as confined, unavailable as unavailable
from .errors import SandboxError as SandboxError
from .hosts import host_rule as host_rule
from .launcher import (
    PROXY_PORT as PROXY_PORT,
    Launch as Launch,
    Launcher as Launcher,
    Refusal as Refusal,
    Unconfined as Unconfined,
    is_inside as is_inside,
)
from .policy import Policy as Policy
from .replacement import Replacement as Replacement, original_path as original_path
