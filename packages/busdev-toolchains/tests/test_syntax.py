import pytest

from busdev_toolchains.syntax import inline_tests, mutants, with_tests_of

PYTHON = '''\
def fee(n: int) -> int:
    """Über 3."""
    note(n)  # 1 < 2
    if n > 10:
        return n - 2
    return 0
'''
SCRIPT = "export function fee(n) {\n  note(n);\n  if (n > 10) return n - 2;\n  return 0;\n}\n"
GO = """\
package a

func Fee(n int) (int, error) {
\tnote(n)
\tif n > 10 {
\t\treturn n - 2, nil
\t}
\treturn 0, nil
}
"""
RUST = """\
pub fn fee(n: u8) -> Result<u8, E> {
    note(n);
    if n > 10 {
        return Ok(n - 2);
    }
    Ok(0)
}
"""
RUST_TESTS = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn é() {\n        check(1 < 3);\n    }\n}\n"
VITEST = "\nif (import.meta.vitest) {\n  it('a', () => check(1 < 3));\n}\n"


def mutate(new, old=None, limit=50):
    old = {path: text.encode() for path, text in (old or {}).items()}
    new = {path: text.encode() for path, text in new.items()}
    return mutants(old, new, [*old, *new], limit)


@pytest.mark.parametrize(
    ("path", "text", "emptied"),
    [
        ("a.py", PYTHON, "int:\n    return 0\n"),
        ("a.js", SCRIPT, "return undefined;"),
        ("a.ts", SCRIPT.replace("(n) {", "(n: 1 | 2): number {"), "return 0 as never;"),
        ("a.tsx", SCRIPT + VITEST, "return undefined as never;"),
        ("a.go", GO, "return *new(int), *new(error)"),
        ("a.rs", RUST + RUST_TESTS, "return Ok(Default::default());"),
    ],
)
def test_each_language_has_every_kind_of_mutant(path, text, emptied):
    found = mutate({path: text})

    assert [mutant.description for mutant in found] == [
        "emptied the body of " + ("Fee" if path == "a.go" else "fee"),
        "changed `>` to `<=`",
        "changed `-` to `+`",
        "changed `10` to `11`",
        "dropped a statement",
        "changed `2` to `3`",
        "changed `0` to `1`",
    ]
    assert emptied in found[0].content.decode()
    assert found[1].content.decode() == text.replace("n > 10", "n <= 10")
    assert "n > 10" in text.splitlines()[found[1].line - 1]
    for mutant in found:
        assert mutate({path: mutant.content.decode()}), "the mutant does not parse"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a.py": "A = 3\ndef f():\n    return A + 1\n"}, {"a.py": "B = 3\ndef g():\n    return B + 1\n"}),
        ({"a.go": GO}, {"b.go": GO.replace("Fee", "Cost")}),
        ({"a.py": PYTHON}, {"a.py": PYTHON.replace("1 < 2", "more").replace("3.", "4.").replace("\n", "\r\n")}),
        ({"a.rs": RUST}, {"a.rs": RUST + RUST_TESTS}),
        ({}, {"a.py": '__version__ = "2"\nVERSION = (1, 2)\nNOW = "1.2.3"\n__all__ = ["a"]\nx: Literal[1]\n'}),
        ({}, {"a.js": "import a from 'a';\nconst b = require('b');\nexport * from 'c';\n"}),
        ({}, {"a.py": "if n < 0:\n    a = b\nelse:\n    exit\nwhile n < 3:\n    n += step\nassert n > 1\nrow[0]\n"}),
        ({}, {"a.py": "def f(:\n    return 1\n", "b.py": "x = 1\0", "c.py": "x = 1\n" * 200_000, "d.txt": "x = 1"}),
    ],
)
def test_what_is_not_new_code_or_would_only_crash_has_no_mutant(old, new):
    assert mutate(new, old) == []


def test_only_the_new_line_of_an_old_function_is_mutated():
    found = mutate({"a.py": PYTHON.replace("n - 2", "n * 5")}, {"a.py": PYTHON})
    assert [mutant.line for mutant in found] == [5, 5]


def test_a_test_that_asserts_nothing_notices_no_mutant():
    text = "def greet(name):\n    if len(name) < 1:\n        raise ValueError\n    return 'Hi ' + name\n"
    answers = []
    for mutant in mutate({"a.py": text}):
        names = {}
        exec(mutant.content, names)
        answers.append(names["greet"]("Al"))
    assert answers == [None, "Hi ", "Hi xAl", "Hi Al"]


def test_mutants_are_spread_over_files_and_functions():
    found = mutate({"a.py": PYTHON + PYTHON.replace("fee", "tax"), "b.py": "RATE = 7\n"}, limit=3)
    assert [(mutant.path, mutant.line) for mutant in found] == [("a.py", 1), ("b.py", 1), ("a.py", 7)]


def test_a_mutant_keeps_the_other_bytes_of_its_file():
    data = b"\xef\xbb\xbf# \xe9 \xf0\x9f\x98\x80\r\nRATE = 7\r\n"
    assert [mutant.content for mutant in mutants({}, {"a.py": data}, ["a.py"])] == [data.replace(b"7", b"8")]


@pytest.mark.parametrize(("path", "code", "tests"), [("a.rs", RUST, RUST_TESTS), ("a.ts", SCRIPT, VITEST)])
@pytest.mark.parametrize("save", [str.encode, lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode()])
def test_inline_tests_are_taken_apart_from_the_code(path, code, tests, save):
    other = (code.replace("10", "20") + tests.replace("3", "4")).encode()

    assert inline_tests(path, save(code + tests)) == tests.lstrip()
    assert inline_tests(path, save(code)) == ""
    assert with_tests_of(path, save(code + tests), other) == save(code + tests.replace("3", "4"))
    assert with_tests_of(path, save(code), other) == save(code + tests.replace("3", "4"))
    assert with_tests_of(path, save(code + tests), None).rstrip() == save(code).rstrip()
    assert with_tests_of(path, None, other) is None


def test_a_test_stays_in_its_module_with_its_attributes():
    code = "mod a {\n    #[cfg(not(test))]\n    fn f() {}\n}\nfn g() {}\n"
    test = "    /// Why.\n    #[should_panic]\n    #[tokio::test]\n    async fn t() {}\n"
    mixed = with_tests_of("a.rs", code.encode(), f"mod a {{\n{test}}}\n".encode())
    assert mixed.decode() == code.replace("}\nfn g", f"\n{test}}}\nfn g")
