"""What bus-dev remembers of its runs."""
