"""Real repositories and stub agents for the tests that go through the CLI."""

from harness.agents import Agents, Call
from harness.project import Project, Result
from harness.sandbox import Sandbox, until

__all__ = ["Agents", "Call", "Project", "Result", "Sandbox", "until"]
