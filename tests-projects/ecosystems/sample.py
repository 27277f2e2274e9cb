"""What the tests need to know of a toolchain's small project."""

from collections.abc import Callable
from dataclasses import dataclass, field

from projects import Change, Recipe


@dataclass(frozen=True)
class Sample:
    name: str
    # The source files, from each function's name and the number that it gives. With `twice=True`, `twice(n)` too.
    code: Callable[..., dict[str, str]]
    # A test file, from the test's name, a call such as "one()", and the number that the call should give.
    test: Callable[[str, str, int], dict[str, str]]
    files: dict[str, str]
    # Packages from conda-forge, whose programs come on PATH; and the machine's own programs that do.
    conda: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    # Shell lines, as a contributor would run them once.
    set_up: str = ":"
    # `{folder}` stands for the folder that holds the checkout and the home.
    env: dict[str, str] = field(default_factory=dict)
    # Where in conda's environment the programs lie.
    conda_folder: str = "bin"

    def recipe(self):
        tests = self.test("broken_before", "one()", 7) | self.test("keeps_one", "one()", 1)
        files = self.files | self.code(one=1, answer=0) | tests
        return Recipe(f"toolchain-{self.name}", ":", self.set_up, Change(), Change(), Change(), files, self.env)
