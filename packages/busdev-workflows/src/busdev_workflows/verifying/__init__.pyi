from .formats import as_markdown as as_markdown
from .github import as_annotations as as_annotations, error_annotation as error_annotation, for_log as for_log
from .judging import judge_work as judge_work, result_of as result_of, verify as verify
