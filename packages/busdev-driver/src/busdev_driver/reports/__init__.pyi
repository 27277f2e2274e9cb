from .gathering import report as report
from .notes import task_notes as task_notes
from .obstacles import obstacles_of as obstacles_of
from .text import as_markdown as as_markdown, as_text as as_text
