"""Of several runners that have a task of one name, the first gives the check."""

from busdev_toolchains.task_runners import just, make, mise, shell, taskfile
from busdev_toolchains.task_runners.protocol import TaskRunner

RUNNERS: tuple[TaskRunner, ...] = (make, just, taskfile, mise, shell)
