"""Node.js. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 10
PROJECT_FILES = ("package.json",)
TEST_SETTINGS = (
    r"(?:jest|vitest|playwright|cypress|karma|ava|eslint)\.(?:conf|config|setup|workspace)\.\w+"
    r"|\.(?:eslintrc|mocharc|c8rc|nycrc)(?:\.\w+)?|\.eslintignore|biome\.jsonc?"
)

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
            "task_command",
            "task_lines",
            "test_command",
        ],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "downloads",
            "public_hosts",
            "registry_settings",
            "shared_downloads",
            "without_other_logins",
        ],
    },
)
