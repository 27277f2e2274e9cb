"""Making commits, and reading them."""
