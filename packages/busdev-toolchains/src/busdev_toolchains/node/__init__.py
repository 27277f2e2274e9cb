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
    submodules=["reports"],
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
    },
)
