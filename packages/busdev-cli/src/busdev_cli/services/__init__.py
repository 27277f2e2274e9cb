"""What steps and commands share: agents, contracts, checks, the budget and undo."""
