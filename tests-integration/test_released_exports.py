"""A program that imports a released package keeps working."""

import json

import pytest

from pinning import RELEASES
from pinning.exports import breaks, describe, describe_package
from pinning.shown import narrow, shown_of
from pinning.withdrawn import WITHDRAWN

PINNED = [
    pytest.param(package, exports, id=f"{release.name}-{package}")
    for release in RELEASES
    for package, exports in json.loads((release / "exports.json").read_text()).items()
]


def test_each_release_is_on_record():
    assert {"87be307", "b1e3ee9"} <= {release.name for release in RELEASES}


@pytest.mark.parametrize(("package", "released"), PINNED)
def test_each_export_still_takes_what_it_took(package, released):
    found = set(breaks(released, describe_package(package)))
    assert found - WITHDRAWN.get(package, set()) == set()


@pytest.mark.parametrize("package", WITHDRAWN)
def test_only_what_was_promised_and_is_gone_is_listed_as_withdrawn(package):
    records = [each.values[1] for each in PINNED if each.values[0] == package]
    today = describe_package(package)
    assert WITHDRAWN[package] <= {found for released in records for found in breaks(released, today)}


def described(source):
    names = {"__name__": "example"}
    exec(f"from dataclasses import dataclass\nfrom typing import NamedTuple\n{source}", names)
    return describe({name: value for name, value in names.items() if len(name) == 1})


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("def f(a): ...", "def g(a): ...", "f is gone"),
        ("def f(a): ...", "def f(b): ...", "a is gone"),
        ("def f(a, b): ...", "def f(b, a): ...", "a has moved"),
        ("def f(a, b=1): ...", "def f(a, c=1, b=1): ...", "b has moved"),
        ("def f(a): ...", "def f(a, *, b): ...", "b is new and required"),
        ("def f(a=1): ...", "def f(a): ...", "a is now required"),
        ("def f(a=1): ...", "def f(a=2): ...", "the default of a was 1"),
        ("def f(a): ...", "def f(*, a): ...", "is keyword_only"),
        ("def f(a): ...", "def f(a, /): ...", "is positional_only"),
        ("def f(*a): ...", "def f(): ...", "*a is gone"),
        ("def f(*a): ...", "def f(b=1, *a): ...", "*a has moved"),
        ("X = (1,)", "X = {1}", "of kind Set"),
        ("class E(ValueError): ...", "class E(Exception): ...", "no longer a ValueError"),
        ("class C:\n def m(self): ...", "class C: ...", "C.m is gone"),
        ("class C:\n def m(self): ...", "class C:\n m = property(id)", "of kind attribute"),
        ("class C:\n def m(self): ...", "class C:\n def m(self, a): ...", "a is new and required"),
        ("class C:\n def __init__(s): s.a = 1", "class C:\n def __init__(s): s.b = 1", "C.a is gone"),
        ("@dataclass\nclass C: a: int; b: int", "@dataclass\nclass C: b: int; a: int", "a has moved"),
        ("class C(NamedTuple): a: int", "@dataclass\nclass C: a: int", "no longer a tuple"),
    ],
)
def test_a_breaking_change_is_named(old, new, complaint):
    assert complaint in "\n".join(breaks(described(old), described(new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a: int): ...", "def f(a: int | str, b=1, *, c=2): ...\ndef g(): ..."),
        ("def f(a, *, b, c): ...", "def f(a=1, c=1, *, b): ..."),
        ("def f(a, /): ...", "def f(b): ..."),
        ("X = (1,)", "X = (1, 2)"),
        ("@dataclass\nclass C: a: int", "@dataclass\nclass C:\n a: int\n b: int = 0\n def m(self): ..."),
        ("class C:\n a = property(id)", "class C:\n def __init__(self): self.a = 1"),
    ],
)
def test_an_addition_is_no_break(old, new):
    assert list(breaks(described(old), described(new))) == []


@pytest.mark.parametrize(
    ("page", "old", "new", "is_held"),
    [
        ("`f`", "def f(): ...", "", True),
        ("The letter f, `--f` and `bus-dev f`", "def f(): ...", "", False),
        ("```python\nf()\n```", "def f(): ...", "", True),
        ("```python\nprint('f')  # f\n```", "def f(): ...", "", False),
        ("```sh\nf\n```", "def f(): ...", "", False),
        ("| A |\n|---|\n| `C`, with `m` |", "class C:\n def m(self): ...", "class C: ...", True),
        ("`C`", "class C:\n def m(self): ...", "class C: ...", False),
        ("`C`", "class C:\n def __enter__(self): ...", "class C: ...", True),
        ("`C`", "class C(ValueError): ...", "class C: ...", True),
        ("`C`", "@dataclass\nclass C: a: int", "@dataclass\nclass C: a: int; b: int", False),
        ("`C(a)`", "@dataclass\nclass C: a: int", "@dataclass\nclass C: a: int; b: int", True),
        ("`f`", "def f(a): ...", "def f(b): ...", False),
        ("`f(a)`", "def f(a): ...", "def f(b): ...", True),
        ("`f`", "def f(a): ...", "def f(a, b): ...", True),
        ("`f`", "def f(a, b=1): ...", "def f(a): ...", False),
        ("`f(1, 2)`", "def f(a, b=1): ...", "def f(a): ...", True),
        ("`f(a, c=)`", "def f(a, b=1, c=2): ...", "def f(a, b=1): ...", True),
        ("`f(a, c=)`", "def f(a, b=1, c=2): ...", "def f(a, *, c=2): ...", False),
    ],
)
def test_only_what_the_docs_show_is_held(tmp_path, page, old, new, is_held):
    (tmp_path / "README.md").write_text(f"# busdev-example\n\n{page}\n")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/other.md").write_text("Another package has `f`, `C`, `m` and `b`.\n")
    held = narrow(described(old), shown_of("busdev_example", tmp_path))
    assert list(breaks(held, described(old))) == []
    assert any(breaks(held, described(new))) is is_held
