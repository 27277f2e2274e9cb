"""The table of languages. A row names the kinds of node in that language's tree-sitter grammar."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from posixpath import splitext

from ast_grep_py import SgNode

from busdev_toolchains.syntax import bodies, native_bodies


@dataclass(frozen=True)
class Language:
    """What is needed to mutate a language, and to find the tests inside its source files."""

    # ast-grep's name for the language.
    name: str
    suffixes: tuple[str, ...]
    functions: tuple[str, ...]
    emptied_body: Callable[[SgNode, SgNode], str | None]
    # Statements that define nothing, the nodes that hold statements, and what a dropped one, `%s`, becomes.
    statements: tuple[str, ...]
    blocks: tuple[str, ...]
    dropped: str
    operations: tuple[str, ...]
    numbers: tuple[str, ...]
    strings: tuple[str, ...]
    # Imports, types and the like, in which nothing is mutated.
    untouched: tuple[str, ...]
    subscripts: tuple[str, ...]
    loops: tuple[str, ...]
    arguments: tuple[str, ...] = ("arguments", "argument_list")
    conditionals: tuple[str, ...] = ("if_statement", "elif_clause", "if_expression")
    # Finds a function's body, or None if the node turns out to be no function.
    body_of: Callable[[SgNode], SgNode | None] = bodies.plain_body
    # How the kinds of identifiers end.
    identifiers: tuple[str, ...] = ("identifier", "identifier_pattern")
    # Whether an operator on the wrong type builds, and then crashes.
    crashes_on_wrong_type: bool = False
    # How an inline test begins, or an attribute that marks one; and the nodes that may hold such a test.
    test_marker: re.Pattern[str] | None = None
    test_scopes: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()


_JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    functions=(
        "function_declaration",
        "function_expression",
        "generator_function_declaration",
        "arrow_function",
        "method_definition",
    ),
    emptied_body=bodies.javascript,
    statements=("expression_statement", "throw_statement"),
    blocks=("statement_block", "switch_case", "switch_default"),
    dropped="if (Boolean(0)) { %s }",
    operations=("binary_expression",),
    numbers=("number",),
    strings=("string", "template_string"),
    untouched=(
        "import_statement",
        "decorator",
        "type_annotation",
        "type_alias_declaration",
        "type_arguments",
        "type_parameters",
        "literal_type",
        "interface_declaration",
        "ambient_declaration",
    ),
    subscripts=("subscript_expression",),
    loops=("while_statement", "do_statement", "for_statement"),
    test_marker=re.compile(r"if\s*\(\s*import\.meta\.vitest\s*\)"),
)
_TYPESCRIPT = replace(_JAVASCRIPT, name="typescript", suffixes=(".ts", ".mts", ".cts"), emptied_body=bodies.typescript)
_C = Language(
    name="c",
    suffixes=(".c",),
    functions=("function_definition",),
    emptied_body=native_bodies.c,
    statements=("expression_statement", "throw_statement"),
    blocks=("compound_statement", "case_statement"),
    dropped="if (0) { %s }",
    operations=("binary_expression",),
    numbers=("number_literal",),
    strings=("string_literal",),
    untouched=(
        "preproc_include",
        "array_declarator",
        "enum_specifier",
        "static_assert_declaration",
        "template_parameter_list",
        "template_argument_list",
    ),
    subscripts=("subscript_expression",),
    loops=("while_statement", "do_statement", "for_statement"),
)
LANGUAGES = (
    _C,
    replace(_C, name="cpp", suffixes=(".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx")),
    Language(
        name="csharp",
        suffixes=(".cs",),
        functions=("method_declaration", "local_function_statement", "constructor_declaration"),
        emptied_body=native_bodies.csharp,
        statements=("expression_statement", "throw_statement"),
        blocks=("block", "switch_section"),
        dropped='if (bool.Parse("false")) { %s }',
        operations=("binary_expression",),
        numbers=("integer_literal", "real_literal"),
        strings=("string_literal",),
        untouched=("using_directive", "attribute_list", "global_attribute", "enum_declaration", "array_type"),
        subscripts=("element_access_expression",),
        loops=("while_statement", "do_statement", "for_statement"),
    ),
    Language(
        name="python",
        suffixes=(".py",),
        functions=("function_definition",),
        emptied_body=bodies.python,
        statements=("expression_statement", "raise_statement", "call", "augmented_assignment"),
        blocks=("block",),
        dropped="if False: %s",
        operations=("comparison_operator", "binary_operator", "boolean_operator"),
        numbers=("integer", "float"),
        strings=("string",),
        untouched=("import_statement", "import_from_statement", "type", "decorator", "assert_statement"),
        subscripts=("subscript",),
        loops=("while_statement",),
        crashes_on_wrong_type=True,
    ),
    _JAVASCRIPT,
    _TYPESCRIPT,
    replace(_TYPESCRIPT, name="tsx", suffixes=(".tsx",)),
    Language(
        name="go",
        suffixes=(".go",),
        functions=("function_declaration", "method_declaration"),
        emptied_body=bodies.go,
        statements=("expression_statement", "assignment_statement", "inc_statement", "dec_statement"),
        blocks=("block", "statement_list", "expression_case", "default_case"),
        dropped="if false { %s }",
        operations=("binary_expression",),
        numbers=("int_literal", "float_literal"),
        strings=("interpreted_string_literal",),
        untouched=("import_declaration", "type_declaration", "array_type", "struct_type"),
        subscripts=("index_expression", "slice_expression"),
        loops=("for_statement",),
    ),
    Language(
        name="rust",
        suffixes=(".rs",),
        functions=("function_item",),
        emptied_body=bodies.rust,
        statements=("expression_statement",),
        blocks=("block",),
        dropped="if false { %s }",
        operations=("binary_expression",),
        numbers=("integer_literal", "float_literal"),
        strings=("string_literal",),
        untouched=(
            "use_declaration",
            "attribute_item",
            "inner_attribute_item",
            "array_type",
            "type_arguments",
            "extern_modifier",
            "macro_definition",
        ),
        subscripts=("index_expression", "field_expression"),
        loops=("while_expression", "loop_expression"),
        test_marker=re.compile(
            r"#\[\s*(?:cfg\(\s*(?:all\(\s*)?test\s*[,)]|(?:\w+::)*(?:test|rstest|test_case)\s*[\](])"
        ),
        test_scopes=("mod_item", "impl_item"),
        attributes=("attribute_item",),
    ),
    Language(
        name="java",
        suffixes=(".java",),
        functions=("method_declaration",),
        emptied_body=bodies.java,
        statements=("expression_statement", "throw_statement"),
        blocks=("block", "constructor_body", "switch_block_statement_group", "class_body"),
        dropped="if (false) { %s }",
        operations=("binary_expression",),
        numbers=("decimal_integer_literal", "decimal_floating_point_literal"),
        strings=("string_literal",),
        untouched=("import_declaration", "annotation", "assert_statement", "switch_label", "dimensions_expr"),
        subscripts=("array_access",),
        loops=("while_statement", "do_statement", "for_statement"),
    ),
    Language(
        name="kotlin",
        suffixes=(".kt",),
        functions=("function_declaration",),
        emptied_body=bodies.kotlin,
        statements=("call_expression", "assignment", "jump_expression"),
        blocks=("statements", "class_body"),
        dropped="if (false) { %s }",
        operations=(
            "comparison_expression",
            "equality_expression",
            "conjunction_expression",
            "disjunction_expression",
            "additive_expression",
            "multiplicative_expression",
        ),
        numbers=("integer_literal", "real_literal"),
        strings=("string_literal",),
        untouched=("import_list", "annotation"),
        subscripts=("indexing_suffix",),
        loops=("while_statement", "do_while_statement"),
        arguments=("value_arguments",),
    ),
    Language(
        name="ruby",
        suffixes=(".rb",),
        functions=("method", "singleton_method"),
        emptied_body=bodies.ruby,
        statements=("call", "operator_assignment"),
        blocks=("body_statement", "block_body", "then", "else", "do"),
        dropped="if false then %s end",
        operations=("binary",),
        numbers=("integer", "float"),
        strings=("string",),
        untouched=("superclass",),
        subscripts=("element_reference",),
        loops=("while", "until", "while_modifier", "until_modifier"),
        conditionals=("if", "elsif", "unless", "if_modifier", "unless_modifier"),
        crashes_on_wrong_type=True,
    ),
    Language(
        name="php",
        suffixes=(".php",),
        functions=("function_definition", "method_declaration"),
        emptied_body=bodies.php,
        statements=("expression_statement",),
        blocks=("compound_statement", "case_statement", "default_statement"),
        dropped="if (false) { %s }",
        operations=("binary_expression",),
        numbers=("integer", "float"),
        strings=("string", "encapsed_string"),
        untouched=("declare_statement", "attribute_list", "require_expression", "require_once_expression"),
        subscripts=("subscript_expression",),
        loops=("while_statement", "do_statement", "for_statement"),
        conditionals=("if_statement", "else_if_clause"),
        identifiers=("name",),
        crashes_on_wrong_type=True,
    ),
    Language(
        name="elixir",
        suffixes=(".ex",),
        # A definition is a call like any other, with a `do` block or a `do:` pair.
        functions=("do_block", "pair"),
        body_of=bodies.elixir_body,
        emptied_body=bodies.elixir,
        statements=("call",),
        blocks=("do_block", "else_block", "body"),
        dropped="if false do %s end",
        operations=("binary_operator",),
        numbers=("integer", "float"),
        strings=("string",),
        # Attributes such as `@doc` and `@spec`, and captures such as `&twice/1`.
        untouched=("unary_operator",),
        subscripts=("access_call",),
        loops=(),
        conditionals=("call",),
        crashes_on_wrong_type=True,
    ),
)


def language_of(path: str) -> Language | None:
    """The language of a file, by its name."""
    suffix = splitext(path)[1].lower()
    return next((language for language in LANGUAGES if suffix in language.suffixes), None)
