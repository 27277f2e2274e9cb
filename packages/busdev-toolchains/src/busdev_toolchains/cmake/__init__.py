"""CMake. Each part is loaded when it is first used."""

RANK = 4
PROJECT_FILES = ("CMakeLists.txt",)
