"""Making, preparing and removing our own checkouts."""
