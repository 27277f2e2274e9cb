"""Maven. Each part is loaded when it is first used."""

RANK = 29
PROJECT_FILES = ("pom.xml",)
