"""What a report holds."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

# "unloaded" is a file, a package or a crate that did not load or compile.
Outcome = Literal["passed", "failed", "skipped", "unloaded"]


class Case(NamedTuple):
    """One test. Its id is the same in every checkout, and holds no line number or temporary path."""

    id: str
    # From the folder in which the check ran. Empty if it is not known.
    file: str
    outcome: Outcome
    # Why it failed, was skipped or did not load.
    message: str = ""
    # What ran it, such as "pytest".
    runner: str = ""
    # It lies in a source file, as a doctest does.
    inline: bool = False
    # The folder of a monorepo in which its check ran. `id` and `file` then start with it.
    package: str = ""

    def in_package(self, folder: str) -> "Case":
        """The case as it is seen from above that folder, where two packages may have tests of one name."""
        if not folder:
            return self
        file = self.file and posixpath.normpath(posixpath.join(folder, self.file))
        return self._replace(id=f"{folder}/{self.id}", file=file, package=folder)

    def as_reported(self) -> "Case":
        """The case as its runner knows it."""
        if not self.package:
            return self
        file = self.file and posixpath.relpath(f"/{self.file}", f"/{self.package}")
        return self._replace(id=self.id.removeprefix(f"{self.package}/"), file=file, package="")


class Report(NamedTuple):
    cases: tuple[Case, ...]
    # Why it may not tell all that happened, as when a runner crashed. Empty if it is whole.
    flaw: str = ""


class Collection(NamedTuple):
    """One run of a check whose tests are to be reported."""

    # An empty folder outside the checkout, which the check may read and write.
    folder: Path
    # Where the check runs, and the variables that it would get.
    root: Path
    env: Mapping[str, str]
    # Run only these, as far as their runners can be told so. None runs all.
    only: Sequence[Case] | None = None
