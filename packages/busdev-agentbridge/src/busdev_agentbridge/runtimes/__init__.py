"""The built-in runtimes. They are registered in pyproject.toml, as any other package's are."""
