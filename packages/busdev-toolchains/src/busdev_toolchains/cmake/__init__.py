"""CMake. Each part is loaded when it is first used."""

import lazy_loader  # type: ignore[import-untyped]

# Packages of other languages use it to build their extensions.
RANK = 4
PROJECT_FILES = ("CMakeLists.txt",)
TEST_SETTINGS = r"CTest(?:Config|Custom)\.cmake(?:\.in)?|\.clang-tidy"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["reports"],
    submod_attrs={"commands": ["BUILDERS", "BUILDERS", "INSTALLING", "TEST_RUNNERS", "test_command"]},
)
