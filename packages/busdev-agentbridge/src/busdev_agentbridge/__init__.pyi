from .agent import (
    TEXT_ONLY_INSTRUCTION_BYTES as TEXT_ONLY_INSTRUCTION_BYTES,
    needs_of as needs_of,
    run_agent as run_agent,
)
from .errors import AgentError as AgentError, NoRuntime as NoRuntime
from .events import (
    Event as Event,
    Line as Line,
    Notice as Notice,
    Prices as Prices,
    Said as Said,
    ToolCall as ToolCall,
    Usage as Usage,
)
from .executors import (
    TIERS as TIERS,
    Executor as Executor,
    lowest_executor as lowest_executor,
    next_executor as next_executor,
    rest_until as rest_until,
)
from .failures import is_unreachable as is_unreachable
from .needs import Checkout as Checkout, Login as Login, Needs as Needs, Obstacle as Obstacle
from .processes import ProcessRef as ProcessRef
from .registry import runtime_names as runtime_names
from .request import Outcome as Outcome, Request as Request
from .selection import (
    Selection as Selection,
    calling_agent as calling_agent,
    calling_session as calling_session,
    find_runtime as find_runtime,
    install_page as install_page,
    reports_cost as reports_cost,
    runtime_version as runtime_version,
    select_runtime as select_runtime,
    tried_version as tried_version,
)
from .session import Command as Command, Runtime as Runtime, Session as Session
from .supervisor import Exit as Exit, supervise as supervise
