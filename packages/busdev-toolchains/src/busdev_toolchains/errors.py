"""The exception for a project's file that cannot be understood."""


class ToolchainError(Exception):
    """`usage` is true when the input is at fault; `hint` says what to do."""

    def __init__(self, message: str, *, hint: str | None = None, usage: bool = True) -> None:
        super().__init__(message)
        self.hint = hint
        self.usage = usage
