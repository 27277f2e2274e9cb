"""Finding, and taking out, what a process has put in a working tree for other programs to run later."""
