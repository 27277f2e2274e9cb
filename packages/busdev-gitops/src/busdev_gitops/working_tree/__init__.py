"""What a working tree holds, and how that differs from a commit."""
