"""`adopt`: quality checks for a project that has its own tools."""

MAKEFILE = "test:\n\t@test -e ok\nlint:\n\t@echo linted\n"


def test_the_scripts_are_shown_and_become_the_checks(repo):
    repo.commit({"Makefile": MAKEFILE})
    result = repo.at("src").ok("adopt")
    for name in ("test", "lint"):
        assert f"wrote .bus/dev/{name}.sh (make):\n\n{repo.read(f'.bus/dev/{name}.sh')}" in result.out
    assert repo.status() == ["?? .bus/dev/lint.sh", "?? .bus/dev/test.sh"]
    assert repo.run("check").code == 1
    repo.write({"ok": ""})
    assert "linted" in repo.ok("check").out


def test_nothing_is_overwritten(repo):
    repo.write({"Makefile": MAKEFILE, ".bus/dev/test.sh": "mine"})
    (repo / ".bus/dev/test.sh").chmod(0o644)
    first = repo.ok("adopt", "--json").json
    assert ([action["name"] for action in first["written"]], first["kept"]) == (["lint"], ["test"])
    assert repo.read(".bus/dev/test.sh") == "mine"
    assert repo.ok("adopt", "--json").json == {"written": [], "kept": ["lint", "test"]}


def test_a_name_that_is_another_kind_of_token_is_not_made_ambiguous(repo):
    repo.write({"Makefile": MAKEFILE, ".bus/dev/test.txt": "Write tests."})
    assert "will not run test: it is not a script action" in repo.ok("adopt").err
    assert not (repo / ".bus/dev/test.sh").exists()


def test_it_says_when_the_settings_leave_a_script_out(repo):
    repo.write({"Makefile": MAKEFILE, ".bus/dev.yml": "checks: [test]\n"})
    assert "will not run lint: `checks` in .bus/dev.yml" in repo.ok("adopt").err


def test_a_pytest_project(repo):
    repo.write({"tests/test_a.py": "def test_a(): pass\n"})
    assert "found no lint tool" in repo.ok("adopt").err
    assert "1 passed" in repo.ok("check", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}).out


def test_a_project_with_no_known_tool(repo):
    result = repo.run("adopt")
    assert (result.code, repo.status()) == (1, [])
    assert "bus-dev script set test" in result.err


def test_a_broken_manifest_is_named(repo):
    repo.commit({"package.json": "{"})
    result = repo.run("adopt")
    assert (result.code, repo.status()) == (2, [])
    assert "package.json is not valid JSON" in result.err


def test_a_new_module_can_be_adopted_at_once(repo):
    repo.ok("init", "--lang", "generic")
    repo.ok("adopt")
    repo.ok("check")
    repo.write({"tests/test_a.sh": "exit 1\n"})
    assert repo.run("check").code == 1


def test_it_needs_a_repository(sandbox):
    assert sandbox.folder("plain").run("adopt").code == 2
