"""Task files and evidence, joined to the repository and its checks."""
