"""What a person asks for: a new change, an answer to one, or a stop."""
