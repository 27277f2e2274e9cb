"""PHP. Each part is loaded when it is first used."""

RANK = 23
PROJECT_FILES = ("composer.json",)
