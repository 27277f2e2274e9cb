"""Ruby. Each part is loaded when it is first used."""

RANK = 24
PROJECT_FILES = ("Gemfile", "*.gemspec")
