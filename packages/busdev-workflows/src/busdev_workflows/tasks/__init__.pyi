from .data import feature_data as feature_data, task_data as task_data
from .feature_branches import Branches as Branches, view_of_project as view_of_project
