import errno
import os
from itertools import permutations
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from busdev_tokens import TokenError, validate_name


@pytest.mark.parametrize("name", ["a", "test_2", "fix-tests", "round", "list"])
def test_valid_names_can_be_defined(project, name):
    project.catalog.write(name, ".txt", b"Do it.")
    assert project.steps(name) == name


@pytest.mark.parametrize("name", ["", "A", "2x", "-x", "a.b", "../x", "a b", "é", "a\n", "@a", "commit", "a" * 201])
def test_invalid_names(name):
    with pytest.raises(TokenError) as error:
        validate_name(name)
    assert error.value.usage


def test_a_pipeline_is_written_as_plain_yaml_strings(project):
    tokens = ["work", "@commit", "true", "no"]
    path = project.catalog.write_pipeline("x", tokens)
    assert path.read_text() == '- work\n- "@commit"\n- "true"\n- "no"\n'
    assert YAML(typ="safe").load(path) == tokens


@pytest.mark.parametrize(("present", "new"), list(permutations(["x.txt", "x.sh", "x.yml", "x.prefs"], 2)))
def test_another_kind_keeps_its_name_even_if_disabled(project, present, new):
    project.define(present, mode=0o644)
    with pytest.raises(TokenError, match=present.replace("x.prefs", "bus-dev.pipeline.x")):
        project.catalog.check_free("x", None if new == "x.prefs" else new[1:])


def test_variants_are_one_script_and_writing_again_replaces(project):
    project.define("x.sh", mode=0o644)
    for suffix in (".sh", ".bat", ".ps1"):
        project.catalog.write("x", suffix, b"\xef\xbb\xbfnew\r\n")
    assert {path.name: (path.read_bytes(), os.access(path, os.X_OK)) for path in project.folder.iterdir()} == {
        "x.sh": (b"new\n", True),
        "x.bat": (b"\xef\xbb\xbfnew\r\n", False),
        "x.ps1": (b"\xef\xbb\xbfnew\r\n", False),
    }


@pytest.mark.parametrize("content", [b"", b" \n", b"\xff", pytest.param(b"a" * (2**20 + 1), id="large")])
def test_bad_content_leaves_the_old_definition(project, content):
    path = project.define("x.txt", "old")
    with pytest.raises(TokenError):
        project.catalog.write("x", ".txt", content)
    assert path.read_text() == "old"


@pytest.mark.parametrize(("owner", "call"), [(os, "fsync"), (Path, "chmod")])
def test_a_full_disk_or_a_failed_chmod_is_a_failure_that_leaves_the_old_script(project, monkeypatch, owner, call):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    project.define("x.sh", "old")
    monkeypatch.setattr(owner, call, fail)
    with pytest.raises(TokenError, match="No space") as error:
        project.catalog.write("x", ".sh", b"new")
    assert not error.value.usage
    assert [path.read_text() for path in project.folder.iterdir()] == ["old"]


def test_removing_is_idempotent_and_spares_a_links_target(project):
    (project.root / "real").write_text("keep")
    (project.folder / "x.txt").symlink_to(project.root / "real")
    assert [project.catalog.remove("x", ".txt") for _ in range(2)] == [True, False]
    assert (project.root / "real").read_text() == "keep"
