"""Gradle. Each part is loaded when it is first used."""

RANK = 28
PROJECT_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
