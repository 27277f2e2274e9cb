"""bus-dev: run coding agents on real repositories, under rules that are checked."""

from busdev_cli.main import run

__all__ = ["run"]
