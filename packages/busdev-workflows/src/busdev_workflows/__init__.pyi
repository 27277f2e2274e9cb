from .commands.answers import accept as accept, reject as reject, revise as revise
from .commands.continuing import continue_run as continue_run
from .commands.do import do as do
from .commands.starting import run_flow as run_flow, run_tasks as run_tasks
from .flow_call import FlowCall as FlowCall, FlowFlags as FlowFlags
from .verifying.judging import verify as verify
