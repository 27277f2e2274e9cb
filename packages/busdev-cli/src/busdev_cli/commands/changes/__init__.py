"""Commands that make, answer and show changes and runs."""
