from .attachments import (
    Attachment as Attachment,
    keep_attachments as keep_attachments,
    read_attachments as read_attachments,
)
from .attempt import Job as Job
from .budget import spent_today as spent_today
from .executors import (
    missing as missing,
    named_executor as named_executor,
    select as select,
    validate_options as validate_options,
)
from .failover import run_job as run_job
from .prompting import builtin_prompt as builtin_prompt, failure_report as failure_report
from .sessions import Conversation as Conversation
from .situation import project_facts as project_facts, surroundings as surroundings
from .uncounted import require_counted as require_counted
from .working import run_agent as run_agent
