"""Python. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 20
PROJECT_FILES = ("pyproject.toml", "setup.py")
TEST_SETTINGS = r"\.?(?:pytest|mypy|tox)\.(?:ini|toml)|\.?ruff\.toml|noxfile\.py|\.flake8|\.?pylintrc|\.coveragerc"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["checkout", "reports"],
    submod_attrs={
        "commands": [
            "INSTALLING",
            "LAUNCHERS",
            "LINTERS",
            "TEST_RUNNERS",
            "configured_linters",
            "install",
            "lint_command",
            "test_command",
        ],
        "sessions": ["declared_lines", "task_lines"],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "downloads",
            "public_hosts",
            "registry_settings",
            "shared_downloads",
        ],
    },
)
