"""Taking, comparing and restoring snapshots, and the contracts that they enforce."""
