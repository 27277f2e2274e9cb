"""The one error that this package raises."""


class TaskError(Exception):
    """Bad input (`usage` is true) or a refusal, with a `hint` that says what to do."""

    def __init__(self, message: str, hint: str | None = None, *, usage: bool = False) -> None:
        super().__init__(message)
        self.hint = hint
        self.usage = usage
