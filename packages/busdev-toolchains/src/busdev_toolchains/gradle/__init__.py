"""Gradle. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 28
PROJECT_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
TEST_SETTINGS = r"detekt\.ya?ml"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["reports"],
    submod_attrs={
        "commands": ["INSTALLING", "TEST_RUNNERS", "install", "test_command"],
        "needs": ["checkout"],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "downloads",
            "home_files",
            "public_hosts",
            "registry_settings",
            "registry_urls",
            "sandbox_variables",
            "without_other_logins",
        ],
    },
)
