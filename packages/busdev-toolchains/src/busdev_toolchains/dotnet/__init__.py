""".NET. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

RANK = 26
PROJECT_FILES = ("*.sln", "*.slnx", "*.csproj", "*.fsproj")
TEST_SETTINGS = r"[\w.-]*\.runsettings|xunit\.runner\.json|testconfig\.json"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["reports"],
    submod_attrs={
        "commands": ["INSTALLING", "LINTERS", "TEST_RUNNERS", "install", "test_command"],
        "needs": ["checkout"],
        "packages": [
            "REGISTRY_SOURCES",
            "cache_folders",
            "downloads",
            "home_files",
            "public_hosts",
            "registry_folders",
            "registry_settings",
            "registry_urls",
            "sandbox_variables",
            "without_other_logins",
        ],
    },
)
