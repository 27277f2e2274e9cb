"""Arguments and flags that several commands share."""

from collections.abc import Sequence
from typing import Annotated

from busdev_runner import Word, switch

Id = Annotated[str, Word("ID")]
Ids = Annotated[str, Word("IDS")]
AnyId = Annotated[str | None, Word("[ID]", "Default: all of them.")]
Title = Annotated[str, Word("TITLE")]
Slug = Annotated[str, Word("SLUG")]
NewStatus = Annotated[str | None, Word("[STATUS]")]
Status = Annotated[str | None, Word("STATUS", "Only those with this status.")]
Depends = Annotated[Sequence[str], Word("IDS", "What must be done first: 3,4.")]
NewDepends = Annotated[Sequence[str] | None, Word("IDS", 'Replace them; "" for none.')]
Priority = Annotated[str, Word("P", "P0 to P3.")]
Section = Annotated[str | None, Word("NAME", "The section to replace.")]
As = Annotated[str | None, Word("STATUS", "Check for entering this status.")]
Strict = Annotated[bool, switch("Fail on warnings too.")]
StrictCore = Annotated[bool, switch("Fail on errors only, as by default.")]
Worktree = Annotated[bool, switch("Work on a new branch in a sibling folder.")]
