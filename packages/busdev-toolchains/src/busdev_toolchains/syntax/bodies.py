"""For each language, a function's body that returns a harmless value at once. None if there is no such value.

Where a compiler would refuse unused imports or parameters, the old statements stay, behind an early return.
"""

import re
from itertools import pairwise

from ast_grep_py import SgNode

_PYTHON_ZEROS = {"int": "0", "float": "0.0", "bool": "False", "str": '""', "bytes": 'b""', "dict": "{}", "list": "[]"}
_TYPESCRIPT_ZEROS = {"number": "0", "boolean": "false", "string": '""'}
_PHP_ZEROS = {
    "": "null",
    "mixed": "null",
    "void": "",
    "int": "0",
    "float": "0.0",
    "bool": "false",
    "string": "''",
    "array": "[]",
}
_RUST_DEFAULTS = re.compile(
    r"[iu](?:\d+|size)|f32|f64|bool|char|String|PathBuf|Duration|&(?:'\w+ )?(?:str|\[.*\])|\(.*\)"
    r"|(?:Option|Vec|VecDeque|Cow|(?:Hash|BTree)(?:Map|Set))<.*>",
    re.DOTALL,
)
# By a type's name, without its arguments.
_JAVA_ZEROS = {
    **dict.fromkeys(["byte", "short", "char", "int", "long", "float", "double", "Integer"], "0"),
    **dict.fromkeys(["boolean", "Boolean"], "false"),
    **dict.fromkeys(["List", "Collection", "Iterable"], "new java.util.ArrayList<>()"),
    "void": "",
    "Long": "0L",
    "Double": "0.0",
    "String": '""',
    "Set": "new java.util.HashSet<>()",
    "Map": "new java.util.HashMap<>()",
    "Optional": "java.util.Optional.empty()",
}
_KOTLIN_ZEROS = {
    **dict.fromkeys(["Byte", "Short", "Int", "Long"], "0"),
    **dict.fromkeys(["List", "Collection", "Iterable"], "emptyList()"),
    "Unit": "Unit",
    "Boolean": "false",
    "Float": "0f",
    "Double": "0.0",
    "String": '""',
    "Set": "emptySet()",
    "Map": "emptyMap()",
}


def child_of(node: SgNode, *kinds: str) -> SgNode | None:
    """The first child of one of these kinds. Kotlin's grammar has no fields."""
    return next((child for child in node.children() if child.kind() in kinds), None)


def field_text(node: SgNode, name: str) -> str:
    """The text of one of a node's fields, or "" if the node has no such field."""
    child = node.field(name)
    return child.text() if child else ""


def plain_body(function: SgNode) -> SgNode | None:
    """Most grammars have a field for it."""
    return function.field("body") or child_of(function, "function_body")


def python(function: SgNode, body: SgNode) -> str | None:
    """Without its body, a decorator, a context manager or a method such as `__init__` only crashes its caller."""
    if body.find(kind="function_definition"):
        return None
    if body.find(kind="yield"):
        parent = function.parent()
        if function.text().startswith("async") or (parent and parent.kind() == "decorated_definition"):
            return None
        return "yield from ()"
    zero = _PYTHON_ZEROS.get(field_text(function, "return_type").partition("[")[0].lower())
    if zero is None and field_text(function, "name").startswith("__"):
        return None
    return f"return {zero}"


def javascript(function: SgNode, body: SgNode) -> str | None:
    """Return `undefined`."""
    return _script_body(function, body, "undefined")


def typescript(function: SgNode, body: SgNode) -> str | None:
    """Return the zero of the declared type. `never` fits any type."""
    declared = field_text(function, "return_type").lstrip(": ")
    zero = "[]" if declared.endswith("[]") else _TYPESCRIPT_ZEROS.get(declared, "undefined")
    return _script_body(function, body, f"{zero} as never")


def _script_body(function: SgNode, body: SgNode, zero: str) -> str | None:
    parent = function.parent()
    # An emptied callback leaves its caller waiting.
    if field_text(function, "name") == "constructor" or (parent and parent.kind() == "arguments"):
        return None
    if body.kind() != "statement_block":
        return f"(Boolean(1) ? {zero} : ({body.text()}))"
    return f"{{ if (Boolean(1)) return {zero};{body.text()[1:]}"


def go(function: SgNode, body: SgNode) -> str | None:
    """Return each result's zero. A pointer points to a zero, since nil would crash the caller."""
    if field_text(function, "name") == "init":
        return None
    result = function.field("result")
    types = []
    if result and result.kind() == "parameter_list":
        for declaration in result.children():
            if declaration.kind() == "parameter_declaration":
                count = max(1, len(declaration.field_children("name")))
                types += [field_text(declaration, "type")] * count
    elif result:
        types.append(result.text())
    if any(name.startswith(("func", "chan", "<-")) for name in types):
        return None
    zeros = ", ".join(f"new({name[1:]})" if name.startswith("*") else f"*new({name})" for name in types)
    return f"{{ if true {{ return {zeros} }};{body.text()[1:]}"


def rust(function: SgNode, body: SgNode) -> str | None:
    """Return the default of a type that is known to have one."""
    declared = field_text(function, "return_type") or "()"
    value = "Default::default()"
    if result := re.fullmatch(r"(?:\w+::)*Result(?:<(.*)>)?", declared, re.DOTALL):
        value = f"Ok({value})"
        success = _success_type(function)
        declared = success if result[1] else "()"
    if not _RUST_DEFAULTS.fullmatch(declared) or re.match(r"[^{]*\bconst fn\b", function.text()):
        return None
    return f"{{ if true {{ return {value}; }}{body.text()[1:]}"


def _success_type(function: SgNode) -> str:
    """The `T` of a function that returns `Result<T, E>`."""
    declared = function.field("return_type")
    arguments = declared.field("type_arguments") if declared else None
    first = arguments.child(1) if arguments else None
    return first.text() if first else ""


def java(function: SgNode, body: SgNode) -> str | None:
    """Never return null, which would crash the caller."""
    declared = field_text(function, "type")
    zero = _JAVA_ZEROS.get(declared.partition("<")[0])
    if zero is None or declared.endswith("]"):
        return None
    return f"{{ if (true) return {zero};{body.text()[1:]}"


def kotlin(function: SgNode, body: SgNode) -> str | None:
    """A body that is an expression may have any type, unless one is declared."""
    is_block = body.text().startswith("{")
    declared = "Unit" if is_block else ""
    for before, child in pairwise(function.children()):
        if before.kind() == ":":
            declared = child.text()
    zero = _KOTLIN_ZEROS.get(declared.partition("<")[0].removesuffix("?"))
    if zero is None:
        return None
    return f"{{ if (true) return {zero};{body.text()[1:]}" if is_block else f"= {zero}"


def ruby(function: SgNode, body: SgNode) -> str | None:
    """Return nil. An empty `initialize` only crashes the other methods."""
    return None if field_text(function, "name") == "initialize" else "nil"


def php(function: SgNode, body: SgNode) -> str | None:
    """Return the zero of the declared type."""
    declared = field_text(function, "return_type").lower()
    zero = "null" if declared.startswith("?") else _PHP_ZEROS.get(declared)
    if zero is None or field_text(function, "name").startswith("__"):
        return None
    return f"{{ return {zero};{body.text()[1:]}"


def elixir_body(function: SgNode) -> SgNode | None:
    """The block of `def` or `defp`, or the value of its `do:`."""
    call = next((node for node in function.ancestors() if node.kind() == "call"), None)
    if call is None or field_text(call, "target") not in ("def", "defp"):
        return None
    if function.kind() == "do_block":
        return function
    return function.field("value") if field_text(function, "key").strip() == "do:" else None


def elixir(function: SgNode, body: SgNode) -> str | None:
    """Return nil, in a way that gives no warning. A block with `rescue` or `after` is no expression."""
    start = "if(Function.identity(true), do: nil, else: ("
    if body.kind() != "do_block":
        return f"{start}{body.text()}))"
    if any(child.kind().endswith("_block") for child in body.children()):
        return None
    return f"do {start}{body.text()[2:-3]})) end"
