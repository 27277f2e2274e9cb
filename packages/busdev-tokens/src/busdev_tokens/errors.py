"""The one error of this package."""


class TokenError(Exception):
    """A token or definition that cannot be used. `usage` is false when the input was fine and the system failed."""

    def __init__(self, message: str, hint: str | None = None, *, usage: bool = True) -> None:
        super().__init__(message)
        self.hint = hint
        self.usage = usage
