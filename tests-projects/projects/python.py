"""Published Python projects, from their source distributions."""

from projects.recipe import Change, Recipe


def _fetch(name, version):
    return f"""
python3 -m venv ../fetcher
../fetcher/bin/pip download -qq --no-deps --no-binary {name} -d .. {name}=={version}
tar xzf ../{name}-{version}.tar.gz --strip-components 1
rm -r PKG-INFO ../fetcher
"""


def _changes(package, tests, declare, breaks):
    def change(name, body, shell=":"):
        head = '"""Added by an agent."""\n\nfrom __future__ import annotations\n\n'
        test = f"from {package}.{name} import VALUE\n\n\ndef test_{name}() -> None:\n    assert VALUE == 'XLII'\n"
        files = {f"src/{package}/{name}.py": head + body, f"{tests}/test_{name}.py": head + test}
        return Change(files, shell, f"test {tests}/test_{name}.py")

    return {
        "good": change("answer", 'VALUE = "XLII"\n'),
        "dependency": change("numeral", "import roman\n\nVALUE = roman.toRoman(42)\n", declare),
        "broken": Change(shell=breaks),
    }


_DECLARE = """sed -i 's/^requires-python.*/&\\ndependencies = ["roman==5.0"]/' pyproject.toml"""
# What `python -m build` leaves behind, with the code as it was.
_STALE_BUILD = "mkdir -p build/lib && cp -r src/* build/lib"
_HUMANIZE = _changes("humanize", "tests", _DECLARE, "sed -i 's/ and {/ or {/' src/humanize/lists.py")
# Its benchmarks would take most of the time.
_QUICK = {"PYTEST_ADDOPTS": "--benchmark-disable"}

RECIPES = (
    Recipe(
        "humanize-venv",
        _fetch("humanize", "4.17.0") + "rm src/humanize/_version.py",
        f"git tag 4.17.0; python3 -m venv .venv; .venv/bin/pip install -qq -e '.[tests]'; {_STALE_BUILD}",
        **_HUMANIZE,
        env=_QUICK,
    ),
    Recipe(
        "humanize-uv",
        _fetch("humanize", "4.17.0") + "rm src/humanize/_version.py",
        f"git tag 4.17.0; uv sync -q --extra tests; {_STALE_BUILD}",
        **_HUMANIZE,
        env=_QUICK,
    ),
    Recipe(
        "iniconfig-uv",
        _fetch("iniconfig", "2.3.1") + "rm -r src/iniconfig/_version.py src/*.egg-info setup.cfg",
        f"git tag v2.3.1; uv sync -q; {_STALE_BUILD}",
        **_changes(
            "iniconfig", "testing", _DECLARE, "sed -i 's/^COMMENTCHARS = .*/COMMENTCHARS = \"%\"/' src/*/_parse.py"
        ),
    ),
    Recipe(
        "aiohappyeyeballs-poetry",
        # The groups for its docs and its release are large, and no check uses them. Some tests race timers.
        _fetch("aiohappyeyeballs", "2.6.1")
        + "sed -i '/group.docs]/,/^twine/d' pyproject.toml; rm tests/test_staggered*.py",
        f"poetry install -q; {_STALE_BUILD}",
        **_changes(
            "aiohappyeyeballs",
            "tests",
            """sed -i 's/^python = .*/&\\nroman = "5.0"/' pyproject.toml""",
            "echo 'def addr_to_addr_infos(addr): return []' >>src/aiohappyeyeballs/utils.py",
        ),
        files={".gitignore": "__pycache__/\n.coverage\nbuild/\n"},
    ),
)
