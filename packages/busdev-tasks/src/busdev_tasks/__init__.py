"""What is to be done: plan items, tasks, features and milestones."""

from busdev_tasks.errors import TaskError
from busdev_tasks.plan import PlanItem, plan_items, prune_checked, restore_checked

__all__ = ["PlanItem", "TaskError", "plan_items", "prune_checked", "restore_checked"]
