"""PHP. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 23
PROJECT_FILES = ("composer.json",)
TEST_SETTINGS = r"\.?(?:phpunit|phpcs)(?:\.dist)?\.xml(?:\.dist)?"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["checkout", "reports"],
    submod_attrs={
        "commands": [
            "INSTALLING",
            "LAUNCHERS",
            "LINTERS",
            "TEST_RUNNERS",
            "install",
            "lint_command",
            "task_lines",
            "test_command",
        ],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "downloads",
            "home_files",
            "public_hosts",
            "registry_settings",
            "registry_urls",
            "without_other_logins",
        ],
    },
)
