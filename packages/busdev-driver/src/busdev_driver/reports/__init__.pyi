from .gathering import failure_data as failure_data, report as report
from .obstacles import obstacles_of as obstacles_of
from .text import as_markdown as as_markdown, as_text as as_text
