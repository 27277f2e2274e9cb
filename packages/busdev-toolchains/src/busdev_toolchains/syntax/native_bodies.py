"""As `bodies`, for C, C++ and C#."""

import re

from ast_grep_py import SgNode

from busdev_toolchains.syntax.bodies import field_text

_C_NUMBERS = ("primitive_type", "sized_type_specifier")
_CPP_EMPTY = re.compile(r"std::(?:w?string(?:_view)?|size_t|u?int\d+_t|(?:vector|(?:unordered_)?(?:map|set))<.*>)")
_CSHARP_ZEROS = {"string": '""', "bool": "false", "void": ""} | dict.fromkeys(
    ("byte", "short", "int", "uint", "long", "ulong", "float", "double", "decimal"), "0"
)
# A plain `true` would leave code that is never reached, which many projects refuse to build.
_CSHARP_TRUE = 'bool.Parse("true")'


def c(function: SgNode, body: SgNode) -> str | None:
    """A null pointer would crash the caller, so a function that returns a pointer or a reference is left alone."""
    declared = function.field("type")
    declarator = function.field("declarator")
    if declared is None or declarator is None or declarator.kind() != "function_declarator":
        return None
    if body.kind() != "compound_statement" or field_text(declarator, "declarator") == "main":
        return None
    if declared.text() == "void":
        zero = ""
    elif declared.kind() in _C_NUMBERS:
        zero = "0"
    elif _CPP_EMPTY.fullmatch(declared.text()):
        zero = "{}"
    else:
        return None
    # The braces let C89 have its declarations first.
    return f"{{ if (1) return {zero}; {body.text()} }}"


def csharp(function: SgNode, body: SgNode) -> str | None:
    """Return the zero of a built-in type. Null would crash the caller."""
    declared = field_text(function, "returns") or field_text(function, "type")
    is_async = any(child.text() == "async" for child in function.children())
    if is_async and (task := re.fullmatch(r"(?:Value)?Task(?:<(.*)>)?", declared)):
        declared = task[1] or "void"
    zero = _CSHARP_ZEROS.get(declared)
    if zero is None:
        return None
    if body.kind() == "block":
        return f"{{ if ({_CSHARP_TRUE}) return {zero};{body.text()[1:]}"
    return f"=> {_CSHARP_TRUE} ? {zero} :{body.text()[2:]}" if zero else None
