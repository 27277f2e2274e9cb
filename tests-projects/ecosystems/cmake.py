"""A C library, with a program for each test."""

from ecosystems.sample import Sample

LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(app C)
option(APP_BUILD_TESTS "Build the tests" OFF)
add_library(app src/app.c)
target_include_directories(app PUBLIC src)
if(APP_BUILD_TESTS)
  enable_testing()
  file(GLOB sources tests/*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} app)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()
"""


def code(twice=False, **numbers):
    source = "".join(f"int {name}(void) {{\n  return {n};\n}}\n" for name, n in numbers.items())
    header = "".join(f"int {name}(void);\n" for name in numbers)
    return {
        "src/app.c": source + "int twice(int n) {\n  return n * 2;\n}\n" * twice,
        "src/app.h": header + "int twice(int n);\n" * twice,
    }


def test(name, call, expected):
    return {f"tests/{name}.c": f'#include "app.h"\n\nint main(void) {{\n  return {call} != {expected};\n}}\n'}


FILES = {"CMakeLists.txt": LISTS}
SAMPLES = [Sample("cmake", code, test, FILES, conda=("cmake",), programs=("ar", "ranlib"))]
