"""Ruby. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 24
PROJECT_FILES = ("Gemfile", "*.gemspec")
TEST_SETTINGS = r"\.rspec|\.simplecov|\.rubocop(?:_todo)?\.yml"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["checkout", "reports"],
    submod_attrs={
        "commands": ["INSTALLING", "LAUNCHERS", "LINTERS", "TEST_RUNNERS", "install", "lint_command", "test_command"],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "home_files",
            "public_hosts",
            "registry_settings",
            "without_other_logins",
        ],
    },
)
