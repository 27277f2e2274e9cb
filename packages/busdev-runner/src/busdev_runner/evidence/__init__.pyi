from .weighing import (
    judge_change as judge_change,
    try_mutants as try_mutants,
    weigh_change as weigh_change,
    weigh_task as weigh_task,
)
