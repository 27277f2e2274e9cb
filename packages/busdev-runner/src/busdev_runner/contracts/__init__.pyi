from .checked_items import CheckedItems as CheckedItems
from .enforcement import Violation as Violation
from .holding import hold_to as hold_to
from .secrets import (
    commit_violations as commit_violations,
    is_held as is_held,
    refuse_commits as refuse_commits,
    refused_in as refused_in,
)
from .users_files import require_consent as require_consent
