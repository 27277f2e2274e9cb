"""Plan items and task, feature and milestone files, with their status and verdict rules."""
