from .comments import revision_from as revision_from
from .difference import Difference as Difference, diff as diff, difference_of as difference_of
from .history import Moment as Moment, history_of as history_of
from .overview import (
    Choice as Choice,
    choices_of as choices_of,
    overview_of as overview_of,
    placed_findings as placed_findings,
)
from .searching import STATES as STATES, search_runs as search_runs
from .showing import patches_of as patches_of, show as show, under_review as under_review
from .trying import try_checkout as try_checkout, try_script as try_script
