"""Go. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 40
PROJECT_FILES = ("go.mod",)
TEST_SETTINGS = r"\.golangci(?:\.\w+)?"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["checkout", "reports"],
    submod_attrs={
        "commands": [
            "INSTALLING",
            "LINTERS",
            "TEST_RUNNERS",
            "configured_linters",
            "install",
            "lint_command",
            "test_command",
        ],
        "packages": ["REGISTRY_SOURCES", "cache_folders", "downloads", "public_hosts", "registry_settings"],
    },
)
