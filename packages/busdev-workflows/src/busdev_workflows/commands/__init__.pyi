from . import answers as answers, ask as ask, do as do
from .asking import ask_about as ask_about
from .continuing import continue_run as continue_run, is_handed_to_us as is_handed_to_us
from .do import TEXT_LIMIT as TEXT_LIMIT, required_text as required_text
from .doctor import examine as examine
from .feedback import feedback_revision as feedback_revision
from .selection import failure_key as failure_key
from .starting import MOST_JOBS as MOST_JOBS, check_and_start as check_and_start
