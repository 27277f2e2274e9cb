"""`pipeline`, `action` and `script`: set, unset, list and generate."""

import json
import os
from itertools import permutations

import pytest

SETTERS = {
    ".bus/dev/x.yml": "pipeline set repo {} work",
    "bus-dev.pipeline.x": "pipeline set prefs {} work",
    ".bus/dev/x.txt": "action set {}",
    ".bus/dev/x.sh": "script set {}",
}
GENERATORS = {".bus/dev/x.txt": "action generate {} do it", ".bus/dev/x.sh": "script generate {} do it"}
UNSETTERS = ["pipeline unset repo {}", "pipeline unset prefs {}", "action unset {}", "script unset {}"]


def words(line, name="x"):
    return [word.format(name) for word in line.split()]


def defined(repo):
    preferences = repo.sandbox.home / ".config/bus/preferences.json"
    keys = json.loads(preferences.read_text())["values"] if preferences.exists() else {}
    return sorted([*keys, *(f".bus/dev/{path.name}" for path in repo.root.glob(".bus/dev/*"))])


@pytest.mark.parametrize(("where", "unsetter"), list(zip(SETTERS, UNSETTERS, strict=True)))
def test_set_defines_a_token_and_unset_is_idempotent(repo, where, unsetter):
    assert repo.at("src").ok(*words(SETTERS[where]), stdin="true\n").out == ""
    assert defined(repo) == [where]
    assert repo.git("diff", "--cached") == ""
    repo.ok("--check", "x")
    for _ in range(2):
        repo.ok(*words(unsetter))
    assert defined(repo) == []
    assert repo.run("--check", "x").code == 2


def test_pipelines_are_stored_as_a_yaml_list_and_a_json_array(repo, sandbox):
    for tokens in (["plan"], ["work", "@commit"]):
        repo.ok("pipeline", "set", "repo", "one", *tokens)
        repo.ok("pipeline", "set", "prefs", "two_2", *tokens)
    assert repo.read(".bus/dev/one.yml") == '- work\n- "@commit"\n'
    stored = json.loads((sandbox.home / ".config/bus/preferences.json").read_text())
    assert stored == {"version": 1, "values": {"bus-dev.pipeline.two_2": ["work", "@commit"]}}


@pytest.mark.parametrize("line", [*SETTERS.values(), *GENERATORS.values(), *UNSETTERS])
@pytest.mark.parametrize("name", ["Bad", "../x", "", "commit"])
def test_a_bad_or_reserved_name_writes_nothing(repo, agents, line, name):
    assert repo.run(*words(line, name), stdin="true\n").code == 2
    assert defined(repo) == agents.calls() == []


@pytest.mark.parametrize(("first", "second"), list(permutations(SETTERS, 2)))
def test_a_name_belongs_to_one_kind(repo, agents, first, second):
    repo.ok(*words(SETTERS[first]), stdin="true\n")
    for line in filter(None, [SETTERS[second], GENERATORS.get(second)]):
        result = repo.run(*words(line), stdin="true\n")
        assert result.code == 2
        assert first in result.err
    assert defined(repo) == [first]
    assert agents.calls() == []


def test_a_disabled_script_is_listed_as_such_and_keeps_its_name(repo):
    repo.script("x", "true")
    (repo / ".bus/dev/x.sh").chmod(0o644)
    assert repo.ok("script", "list").out == "x\t.sh\tdisabled\n"
    assert "x\t" not in repo.ok("list").out
    assert repo.run("action", "set", "x", stdin="Hi").code == repo.run("pipeline", "set", "repo", "x", "work").code == 2


@pytest.mark.parametrize("tokens", [[], ["Work"], ["@nope"], ["work commit"]])
@pytest.mark.parametrize("scope", ["repo", "prefs"])
def test_a_pipeline_needs_well_formed_tokens(repo, scope, tokens):
    assert repo.run("pipeline", "set", scope, "x", *tokens).code == 2
    assert defined(repo) == []


def test_a_pipeline_may_name_what_is_not_defined_yet(repo):
    assert '"x" cannot run here yet' in repo.ok("pipeline", "set", "repo", "x", "later").err


@pytest.mark.parametrize("kind", ["action", "script"])
@pytest.mark.parametrize("content", ["", "\n", "caf\udce9", pytest.param("a" * 2**21, id="large")])
def test_bad_input_does_not_replace_a_definition(repo, kind, content):
    repo.ok(kind, "set", "x", stdin="old\n")
    assert repo.run(kind, "set", "x", stdin=content).code == 2
    assert repo.read(defined(repo)[0]) == "old\n"


@pytest.mark.parametrize(
    ("platform", "suffixes"),
    [("unix", [".sh"]), ("windows", [".bat"]), ("windows-ps1", [".ps1"]), ("both", [".bat", ".sh"])],
)
def test_each_platform_has_its_own_files(repo, platform, suffixes):
    repo.ok("script", "set", "x", f"--platform={platform}", stdin="echo hi\n")
    assert defined(repo) == [f".bus/dev/x{suffix}" for suffix in suffixes]
    assert os.access(repo / ".bus/dev/x.sh", os.X_OK) == (".sh" in suffixes)
    for other in ("both", "windows-ps1"):
        repo.ok("script", "set", "--platform", other, "x", stdin="echo hi\n")
    repo.ok("script", "unset", "x", "--platform", platform)
    assert defined(repo) == [f".bus/dev/x{suffix}" for suffix in (".bat", ".ps1", ".sh") if suffix not in suffixes]


def test_an_unknown_platform_is_refused(repo):
    result = repo.run("script", "set", "x", "--platform=mac", stdin="true")
    assert result.code == 2
    assert "windows-ps1" in result.err


def test_lists_are_sorted_by_name_then_precedence(repo):
    files = ["b.txt", "a.txt", "z.sh", "z.ps1", "w.bat", "round.yml", "ci.yml"]
    repo.write({f".bus/dev/{name}": "- plan\n" for name in files})
    repo.ok("pipeline", "set", "prefs", "cycle", "ci", "snapshot")

    assert repo.ok("action", "list").out == "a\nb\n"
    assert repo.ok("script", "list").out == "w\t.bat\tother-platform\nz\t.sh .ps1\tenabled\n"
    lines = repo.ok("pipeline", "list").out.splitlines()
    assert lines == [
        "ci\trepo\tplan",
        "cycle\tprefs\tplan stage commit",
        "cycle\tbuiltin\tspec plan work e2e stage commit",
        "iterate\tbuiltin\tspec plan work e2e stage commit",
        "refresh\tbuiltin\tspec plan stage commit",
        "round\trepo\tplan",
        "round\tbuiltin\twork e2e stage commit",
        "snapshot\tbuiltin\tstage commit",
    ]
    for scope in ("repo", "prefs", "builtin"):
        assert repo.ok("pipeline", "list", scope).out.splitlines() == [one for one in lines if f"\t{scope}\t" in one]
    assert repo.ok("script", "list", "--json").json[1] == {
        "name": "z",
        "variants": [".sh", ".ps1"],
        "status": "enabled",
    }


def test_only_preferences_and_built_ins_work_outside_a_repository(sandbox):
    folder = sandbox.folder("plain")
    folder.ok("pipeline", "set", "prefs", "mine", "snapshot")
    assert folder.ok("pipeline", "list", "prefs").out == "mine\tprefs\tstage commit\n"
    assert folder.ok("pipeline", "preview", "mine").out == "stage\ncommit\n"
    for line in ("pipeline set repo x work", "pipeline list repo", "action set x", "script list", "script unset x"):
        assert folder.run(*line.split(), stdin="true").code == 2
    assert list(folder.root.iterdir()) == []


def test_a_generated_action_is_written_by_bus_dev_and_can_be_undone(repo, agents):
    repo.ok("action", "set", "review", stdin="Old\n")
    agents.on("generate-action", say="Here it is:\n```\nReview {{MODULE_NAME}}.\n```\n")

    repo.ok("action", "generate", "review", "look", "at {{the}} code")

    assert repo.read(".bus/dev/review.txt") == "Review {{MODULE_NAME}}.\n"
    (call,) = agents.calls()
    assert "look at {{the}} code" in call.prompt
    assert call.argv[call.argv.index("--tools") + 1] == ""
    repo.ok("undo")
    assert repo.read(".bus/dev/review.txt") == "Old\n"


def test_each_generated_variant_is_asked_for_separately(repo, agents):
    agents.on("generate-script", {"say": "#!/bin/sh\necho unix"}, {"say": "@echo windows"})
    repo.ok("script", "generate", "hi", "--platform=both", "say", "hi")
    assert repo.ok("hi").out == "unix\n"
    assert repo.read(".bus/dev/hi.bat") == "@echo windows\n"


@pytest.mark.parametrize(
    ("line", "moves"),
    [
        ("action generate x go", [{"say": "Fine.", "exit": 1}]),
        ("action generate x go", [{"say": ""}]),
        ("action generate x go", [{"say": "Use {{INVENTED}}."}]),
        ("script generate x --platform=both go", [{"say": "#!/bin/sh\ntrue"}, {"exit": 1}]),
    ],
)
def test_nothing_is_written_unless_every_answer_is_usable(repo, agents, line, moves):
    agents.on("*", *moves)
    assert repo.run(*line.split()).code == 1
    assert len(agents.calls()) == len(moves)
    assert defined(repo) == []


@pytest.mark.parametrize(
    ("kind", "content", "cause"), [("action", "{{NOPE}}", "NOPE"), ("script", "#!/nope\n", "/nope")]
)
def test_an_action_that_could_not_run_is_written_with_a_warning(repo, kind, content, cause):
    warning = repo.ok(kind, "set", "mine", stdin=content).err.partition("warning:")[2]
    assert cause in warning
    assert "warning" not in repo.ok(kind, "set", "mine", stdin="true\n").err
