"""The errors that this library raises."""


class AgentError(Exception):
    """An agent or a program could not be run. `usage` is true when the input was at fault."""

    def __init__(self, message: str, hint: str | None = None, *, usage: bool = False) -> None:
        super().__init__(message)
        self.hint = hint
        self.usage = usage


class NoRuntime(AgentError):
    """No runtime was chosen, and none is installed."""
