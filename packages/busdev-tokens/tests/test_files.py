import os
import subprocess
import sys

import pytest

from busdev_tokens import Catalog, ScriptEntry, TokenError

BOMB = "- &a [x, x]\n" + "".join(f"- &{b} [*{a}, *{a}, *{a}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "- work\n- commit\n",
        "- work\n- commit",
        "- work\n- @commit\n",
        "- work\n- '@commit'",
        '\ufeff- work\r\n- "@commit"\r\n',
        "# ask @someone\n\n---\n  - work  # first\n\n  -   @commit # don't push\n...\n",
        "[work, @commit]",
        "[@work,@commit]",
        "- !!str work\r- @commit\r",
    ],
)
def test_a_pipeline_file_as_people_save_it(project, content):
    project.define("x.yml", content)
    assert project.steps("x") == "work commit"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("# nothing\n", "is empty"),
        ("work", "flat list"),
        ("steps:\n- work\n", "flat list"),
        ("- work\n- [plan]\n", "x.yml:2"),
        ("- work: 1\n", "flat list"),
        ("- work\n---\n- plan\n", "flat list"),
        ("- true\n", "not a string"),
        ("- !!int work\n", "not a string"),
        ("- 1\n", "not a valid token"),
        ("- work\n-\n", "x.yml:2"),
        ("- stage commit\n", "one token an item"),
        ("- Work\n", "lower-case"),
        ("- @nope\n", "not a built-in"),
        ("- 'work\n", "not valid YAML"),
        ("- work\x00\n", "not valid YAML"),
        ("- wörk".encode("latin-1"), "not UTF-8"),
        ("- work".encode("utf-16"), "not UTF-8"),
        pytest.param(BOMB, "limited to one flat list", id="alias bomb"),
        ("- &a work\n- *a\n", "aliases"),
        pytest.param("[" * 500_000, "flat list", id="deep"),
        pytest.param("- work\n" * 10_001, "limit of 10,000", id="long"),
        pytest.param("- work\n" + "#" * 2**20, "limit of 1 MB", id="large"),
    ],
)
def test_a_bad_pipeline_file_is_refused_by_name(project, content, cause):
    project.define("x.yml", content)
    message = project.refusal("x")
    assert ".bus/dev/x.yml" in message
    assert cause in message


@pytest.mark.parametrize("value", [["work", "@commit"], '["work", "@commit"]'])
def test_a_preference_is_an_array_or_a_string_that_holds_one(project, value):
    project.define("x.prefs", value)
    assert project.steps("x") == "work commit"


@pytest.mark.parametrize("value", ["[work", "{}", '"work"', {"a": 1}, 3, [1], [""], [["work"]], ["Work"], "[" * 9999])
def test_a_bad_preference_is_refused_by_key(project, value):
    project.define("x.prefs", value)
    assert "bus-dev.pipeline.x" in project.refusal("x")


def use(project, name="x"):
    """Resolve an action, and load it as a run would."""
    (step,) = project.catalog.expand([name]).steps
    return project.catalog.read_prompt(step) if step.kind == "prompt" else project.catalog.script_command(step)


def test_a_prompt_reads_the_same_with_a_bom_and_crlf(project):
    project.define("x.txt", "\ufeffFix {{MODULE_NAME}}.\r\nThen stop.\r\n")
    assert use(project) == "Fix {{MODULE_NAME}}.\nThen stop.\n"


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("x.txt", b"caf\xe9", "not UTF-8"),
        ("x.txt", " \n", "empty"),
        pytest.param("x.txt", "a" * (2**20 + 1), "limit of 1 MB", id="large"),
        ("x.sh", "#!/bin/sh\r\ntrue\r\n", "CRLF line ends"),
        ("x.sh", "#!/bin/sh\ntrue\r\n", "from line 2"),
        ("x.sh", "\ufeff#!/bin/sh\n", "byte order mark"),
        ("x.sh", "#!/no/such/shell -e\n", "/no/such/shell"),
        ("x.sh", "# test\rfalse\r", "CR line ends"),
        ("x.sh", "#!\n", "interpreter"),
    ],
)
def test_an_action_that_cannot_run_names_the_cause(project, file, content, cause):
    project.define(file, content)
    with pytest.raises(TokenError, match=cause) as error:
        use(project)
    assert file in str(error.value)


@pytest.mark.parametrize("shebang", ["", "#!/bin/sh\n", "#! /usr/bin/env sh\n"])
def test_a_script_runs_with_or_without_a_shebang(project, shebang):
    project.define("x.sh", f"{shebang}echo ran")
    assert subprocess.check_output(use(project)) == b"ran\n"


@pytest.mark.parametrize("file", ["x.txt", "x.yml", "x.sh"])
def test_a_link_may_not_leave_the_repository(project, tmp_path, file):
    outside = project.define(file).rename(tmp_path / "repo-beside")
    (project.folder / file).symlink_to(outside)
    assert "outside the repository" in project.refusal("x")
    (project.folder / file).unlink()
    (project.folder / file).symlink_to(outside.rename(project.root / "inside"))
    assert project.steps("x") in ("x", "work")


@pytest.mark.parametrize("folder", [".bus", ".bus/dev"])
def test_nor_may_a_folder(project, tmp_path, folder):
    project.define("x.txt")
    (project.root / folder).symlink_to((project.root / folder).rename(tmp_path / "elsewhere"))
    assert "outside the repository" in project.refusal("x")
    for change in (lambda: project.catalog.write("y", ".txt", b"y"), lambda: project.catalog.remove("x", ".txt")):
        with pytest.raises(TokenError, match="outside the repository"):
            change()
    assert [path.name for path in project.folder.iterdir()] == ["x.txt"]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("gone"), lambda p: p.symlink_to(p)])
def test_what_is_not_a_file_is_refused_without_hanging(project, make):
    make(project.folder / "x.yml")
    assert ".bus/dev/x.yml" in project.refusal("x")


def test_a_disabled_script_is_refused_unless_the_name_means_something_else(project):
    project.define("x.sh", mode=0o644)
    project.define("round.sh", mode=0o644)
    assert "chmod +x .bus/dev/x.sh" in project.refusal("x")
    assert project.catalog.defines("x")
    assert project.steps("round") == "work e2e stage commit"
    project.define("x.yml")
    assert project.steps("x") == "work"


def test_script_gives_only_an_enabled_script(project):
    path = project.define("x.sh")
    project.define("off.sh", mode=0o644)
    project.define("wraps.yml", "- x")
    assert project.catalog.script("x").path == path
    for name, cause in [("off", "disabled"), ("wraps", "not a script"), ("work", "not a script"), ("no", "not a")]:
        with pytest.raises(TokenError, match=cause):
            project.catalog.script(name)


def test_each_platform_takes_its_own_variant(project):
    sh, bat = project.define("x.sh"), project.define("x.bat", "echo\r\n")
    assert use(project) == ["/bin/sh", str(sh)]
    project.options = {"platform": "win32", "is_tracked_executable": lambda path: False}
    assert "git add --chmod=+x" in project.refusal("x")
    project.options["is_tracked_executable"] = lambda path: path == bat
    assert use(project) == ["cmd.exe", "/C", str(bat)]
    ps1 = project.define("x.ps1", mode=0o644)
    assert use(project) == ["powershell.exe", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", str(ps1)]


def test_only_this_platforms_variant_can_be_ambiguous(project):
    project.define("x.ps1")
    project.define("x.yml")
    assert project.steps("x") == "work"
    project.options = {"platform": "win32"}
    assert "ambiguous" in project.refusal("x")


def test_a_listing_goes_on_past_broken_definitions(project):
    for file in ("run.sh", "run.ps1", "round.yml", "mine.prefs", "commit.yml", "win.bat", "Bad.txt", "README.md"):
        project.define(file)
    project.define("ask.txt", "\nFix\tit.\nNow.")
    project.define("broken.yml", "a: b")
    project.define("uses.yml", "- broken")
    project.define("off.sh", mode=0o644)
    listing = project.catalog.entries()
    assert [(e.name, e.type, e.source, e.steps, e.description) for e in listing.entries if e.source != "builtin"] == [
        ("ask", "action prompt", ".bus/dev/ask.txt", ("ask",), "Fix it."),
        ("mine", "pipeline", "bus-dev.pipeline.mine", ("work",), ""),
        ("round", "pipeline", ".bus/dev/round.yml", ("work",), ""),
        ("run", "action script", ".bus/dev/run.sh", ("run",), "variants: .sh .ps1"),
    ]
    assert "@round" in [entry.name for entry in listing.entries]
    assert [str(warning).split('"')[1] for warning in listing.warnings] == ["broken", "uses"]
    for note, file in zip(listing.notes, ["Bad.txt", "commit.yml", "off.sh", "win.bat"], strict=True):
        assert file in str(note)
    assert project.catalog.scripts() == [
        ScriptEntry("off", (".sh",), "disabled"),
        ScriptEntry("run", (".sh", ".ps1"), "enabled"),
        ScriptEntry("win", (".bat",), "other-platform"),
    ]


def test_without_a_repository_the_current_folder_is_not_read_or_written(project, monkeypatch):
    project.define("x.txt")
    monkeypatch.chdir(project.root)
    assert not Catalog(None, {}).defines("x")
    with pytest.raises(TokenError, match="no repository"):
        Catalog(None, {}).write("y", ".txt", b"y")


def test_importing_the_package_does_not_load_yaml():
    code = "import sys, busdev_tokens; sys.exit('ruamel.yaml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
