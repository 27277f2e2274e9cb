from . import library as library
from .library import flow_files as flow_files
from .preflight import prepared as prepared
from .progress import run_flows_data as run_flows_data, stored_flow as stored_flow
