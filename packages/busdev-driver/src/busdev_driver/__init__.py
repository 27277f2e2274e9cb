"""Advance a project unattended: one tick decides and dispatches, and a detached run does the work."""

from typing import TYPE_CHECKING

from busdev_runner.exports import lazily

if TYPE_CHECKING:
    from busdev_driver.advancing import advance_feature, start_wave
    from busdev_driver.night import drive_until
    from busdev_driver.reporting import report
    from busdev_driver.ticks import tick
    from busdev_driver.worker import carry_out_dispatch

__all__ = ["advance_feature", "carry_out_dispatch", "drive_until", "report", "start_wave", "tick"]

if not TYPE_CHECKING:
    __getattr__ = lazily(
        __name__,
        {
            ".advancing": "advance_feature start_wave",
            ".night": "drive_until",
            ".reporting": "report",
            ".ticks": "tick",
            ".worker": "carry_out_dispatch",
        },
    )
