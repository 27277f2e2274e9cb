"""The task runners that belong to no ecosystem, one module each. Their files are read, and nothing is run."""
