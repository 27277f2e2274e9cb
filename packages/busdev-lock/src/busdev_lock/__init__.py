"""A directory lock that child processes can join, and a flight lock for detached work."""
