"""Maven. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 29
PROJECT_FILES = ("pom.xml",)
TEST_SETTINGS = r"junit-platform\.properties|testng\.xml|checkstyle(?:-suppressions)?\.xml|maven\.config"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["reports"],
    submod_attrs={
        "commands": ["INSTALLING", "TEST_RUNNERS", "install", "test_command", "tests_more"],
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
