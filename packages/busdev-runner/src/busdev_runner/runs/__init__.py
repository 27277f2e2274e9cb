"""What a run holds and records, and recovery after a kill."""
