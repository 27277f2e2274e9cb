"""Confine a process: a policy in, a launcher out."""

from busdev_sandbox.backends import confined, unavailable
from busdev_sandbox.errors import SandboxError
from busdev_sandbox.hosts import host_rule
from busdev_sandbox.launcher import Launch, Launcher, Refusal, Unconfined, is_inside
from busdev_sandbox.policy import Policy
from busdev_sandbox.replacement import Replacement, original_path

__all__ = [
    "Launch",
    "Launcher",
    "Policy",
    "Refusal",
    "Replacement",
    "SandboxError",
    "Unconfined",
    "confined",
    "host_rule",
    "is_inside",
    "original_path",
    "unavailable",
]
