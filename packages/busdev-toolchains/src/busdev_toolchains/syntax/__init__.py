"""Source files as a parser sees them: mutants, and the tests that lie inside them."""
