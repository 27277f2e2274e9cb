"""Small Go and Cargo projects of our own. Each has a registry in a folder beside it, with one library."""

from projects.recipe import Change, Recipe


def _go_change(name, value, imports="", shell=":"):
    test = f'import "testing"\n\nfunc Test{name}(t *testing.T) {{\n\tif {name}() != 42 {{\n\t\tt.Fail()\n\t}}\n}}\n'
    files = {
        f"{name.lower()}.go": f"package main\n\n{imports}func {name}() int {{ return {value} }}\n",
        f"{name.lower()}_test.go": f"package main\n\n{test}",
    }
    return Change(files, shell, f"test -run Test{name}")


_GO = Recipe(
    "go",
    """
library=example.test/numbers@v1.0.0
versions=$PWD/../proxy/example.test/numbers/@v
mkdir -p "$versions" "../source/$library" && cd ../source
echo 'module example.test/numbers' | tee "$library/go.mod" >"$versions/v1.0.0.mod"
printf 'package numbers\\n\\nconst Answer = 42\\n' >"$library/numbers.go"
echo '{"Version": "v1.0.0"}' >"$versions/v1.0.0.info"
python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive: [archive.write(name) for name in sys.argv[2:]]' \\
  "$versions/v1.0.0.zip" "$library"/*
""",
    "go generate; make test",
    good=_go_change("Answer", "42"),
    dependency=_go_change(
        "Borrowed",
        "numbers.Answer",
        'import "example.test/numbers"\n\n',
        "go mod edit -require example.test/numbers@v1.0.0",
    ),
    broken=Change(shell="sed -i s/hello/goodbye/ main.go"),
    files={
        "go.mod": "module example.test/greet\n\ngo 1.21\n",
        "main.go": 'package main\n\nimport "fmt"\n\n//go:generate sh generate.sh\n\n'
        'func main() { fmt.Println("hello", version) }\n',
        "generate.sh": "printf 'package main\\n\\nconst version = 1\\n' >version_gen.go\n",
        # The program is built only if it is missing, so a copy of the user's would pass for the changed code.
        "Makefile": "test: bin/greet\n\tgo test ./...\n\tbin/greet | grep hello\n\nbin/greet:\n\tgo build -o $@ .\n",
        ".gitignore": "bin/\n*_gen.go\n",
    },
    env={"GOPROXY": "file://{folder}/proxy", "GOSUMDB": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-modcacherw"},
)


def _cargo_change(name, value, shell=":"):
    files = {f"tests/{name}.rs": f"#[test]\nfn {name}_is_right() {{\n    assert_eq!(greet::{name}(), 42);\n}}\n"}
    return Change(files, f"echo 'pub fn {name}() -> u8 {{ {value} }}' >>src/lib.rs; {shell}", f"test {name}_is_right")


def _manifest(name):
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n'


_CARGO = Recipe(
    "cargo",
    f"""
mkdir -p ../registry/numbers/src ../.cargo
echo '{_manifest("numbers")}' >../registry/numbers/Cargo.toml
echo 'pub const ANSWER: u8 = 42;' >../registry/numbers/src/lib.rs
echo '{{"files": {{}}}}' >../registry/numbers/.cargo-checksum.json
printf '[source.crates-io]\\nreplace-with = "here"\\n[source.here]\\ndirectory = "registry"\\n' >../.cargo/config.toml
""",
    "cargo test -q --workspace",
    good=_cargo_change("answer", "42"),
    dependency=_cargo_change("borrowed", "numbers::ANSWER", "echo 'numbers = \"1\"' >>Cargo.toml"),
    # Only a member's test fails. The file is made to look older than the build that the user has.
    broken=Change(shell="sed -i s/hello/goodbye/ words/src/lib.rs; touch -t 200101010000 words/src/lib.rs"),
    files={
        "Cargo.toml": _manifest("greet") + '\n[workspace]\n\n[dependencies]\nwords = { path = "words" }\n',
        "README.md": "# Greet\n",
        "src/lib.rs": "pub use words::GREETING;\n",
        "words/Cargo.toml": _manifest("words"),
        "words/src/lib.rs": 'pub const GREETING: &str = "hello";\n',
        "words/tests/greeting.rs": '#[test]\nfn greets() {\n    assert_eq!(words::GREETING, "hello");\n}\n',
    },
    env={"CARGO_TARGET_DIR": "{folder}/builds"},
)

RECIPES = (_GO, _CARGO)
