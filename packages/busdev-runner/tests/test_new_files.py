import pytest

from busdev_runner.steps.new_files import gitignore_with, sort_new_files

TRACKED = ["Cargo.toml", "notes.txt", "web/package.json", "web/dist/index.js", "locales/en.json", "lib/blob.o"]


def sort(root, name, content=""):
    for path in [*TRACKED, ".venv/pyvenv.cfg", name]:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    found = sort_new_files(root, [name], TRACKED)
    return found.output.get(name) or ("doubtful" if found.doubtful else "kept")


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("src/size.py", "kept"),
        ("tests/size_test.go", "kept"),
        ("docs/Sizes.MD", "kept"),
        ("tests/fixtures/big.bin", "kept"),
        ("tests/fixtures/sample.o", "kept"),
        ("locales/fi.json", "kept"),
        ("src/coverage/report.py", "doubtful"),
        ("src/template.py", "kept"),
        ("Cargo.lock", "kept"),
        ("web/dist/more.js", "kept"),
        ("lib/other.o", "kept"),
        ("src/__pycache__/size.cpython-312.pyc", "__pycache__/"),
        ("web/node_modules/a/index.js", "/web/node_modules/"),
        ("target/debug/app", "/target/"),
        ("a[1]/node_modules/x.js", "/a\\[1]/node_modules/"),
        (".venv/lib/site.py", "/.venv/"),
        ("src/app.egg-info/PKG-INFO", "/src/app.egg-info/"),
        (".coverage", ".coverage"),
        ("src/main.o", "*.o"),
        (".coveragerc", "doubtful"),
        ("build/release.sh", "doubtful"),
        ("tests/fixtures/node_modules/a.js", "doubtful"),
        ("output.txt", "doubtful"),
        ("debug.py", "doubtful"),
        ("src/size.orig.py", "doubtful"),
        (".env", "doubtful"),
        ("locales/credentials.json", "doubtful"),
    ],
)
def test_a_new_file_is_kept_ignored_or_doubtful(tmp_path, name, verdict):
    assert sort(tmp_path, name) == verdict


def test_a_huge_source_file_is_doubtful(tmp_path):
    assert sort(tmp_path, "src/bundle.js", "x" * 1_100_000) == "doubtful"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a", b"a\n*.o\n"),
        (b"\xef\xbb\xbfa\r\n", b"\xef\xbb\xbfa\r\n*.o\r\n"),
        (b"caf\xe9\n", b"caf\xe9\n*.o\n"),
        (b"*.o", b"*.o"),
    ],
)
def test_gitignore_keeps_its_bytes_and_line_ends(tmp_path, before, after):
    (tmp_path / ".gitignore").write_bytes(before)
    assert gitignore_with(tmp_path, ["*.o"]).encode(errors="surrogateescape") == after
