"""The error that this package raises."""


class SandboxError(Exception):
    """A process cannot be confined as asked. `hint` says what to do."""

    usage = False

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint
