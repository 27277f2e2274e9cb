"""What agents, checks and hooks can do to the files in the user's checkout that Git does not hold."""

import pytest

from harness.confining import allow_confining
from harness.flows import add_tasks, prepare


@pytest.fixture
def mine(repo):
    repo.commit({".gitignore": ".env\n*.db\njunit.xml\nuv.lock\n.venv/\nnode_modules/\n"})
    repo.write({".env": "KEY=1\n", "dev.db": "my rows\n", "junit.xml": "old\n"})
    return repo


def test_a_confined_agent_can_write_ordinary_ignored_files_but_no_secret_or_database(sandbox, mine):
    allow_confining(sandbox)
    mine.agents.on("work", shell="for file in junit.xml .env dev.db; do (echo new > $file) || :; done")

    mine.ok("work")

    assert [mine.read(name) for name in ("junit.xml", ".env", "dev.db")] == ["new\n", "KEY=1\n", "my rows\n"]
    mine.ok("undo")
    assert mine.read("junit.xml") == "old\n"


def test_a_refusal_names_only_the_users_files_from_the_checkout(sandbox, mine):
    allow_confining(sandbox)
    mine.write({".bus/memory/sessions/.gitignore": "*\n", ".bus/memory/sessions/one.env": "a session\n"})
    mine.agents.on("work", shell="git clean -fdX || :; touch .git/bus-dev/ledger.sqlite || :")

    assert "the sandbox did not let work change .env, dev.db\n" in mine.ok("work").err


@pytest.mark.parametrize("command", ["check", "commit"])
@pytest.mark.parametrize("settings", ["sandbox: require\n", "sandbox: {write: [.bus/dev.yml, .bus/dev]}\n"])
def test_a_check_or_hook_can_open_the_rules_for_writing_but_not_change_them(sandbox, repo, command, settings):
    allow_confining(sandbox)
    fixer = 'for file in $(git ls-files); do true >> "$file" || exit 1; done; echo "checks: []" >> .bus/dev.yml'
    repo.script("test", fixer)
    repo.commit({".bus/dev.yml": settings, ".bus/notes.md": "notes\n"})
    repo.hook("pre-commit", fixer)
    repo.write({"new.txt": "new\n"})
    repo.git("add", "new.txt")

    err = repo.ok(command, *["-m", "Add a file"] * (command == "commit")).err

    assert repo.read(".bus/dev.yml") == settings
    assert ": .bus/dev.yml" in err and "sandbox.write" not in err


@pytest.mark.parametrize("command", [["check"], ["commit", "-m", "Add a file"], ["task", "verify", "1"]])
def test_what_a_check_or_hook_deletes_in_a_run_of_its_own_is_named_and_undone(mine, command):
    add_tasks(prepare(mine), "one")
    mine.script("test", "rm -f dev.db draft.txt")
    mine.commit(message="Change the check")
    mine.hook("pre-commit", "sh .bus/dev/test.sh")
    mine.write({"draft.txt": "my draft\n", "new.txt": "new\n"})
    mine.git("add", "new.txt")

    err = mine.run(*command).err

    assert "uncommitted files: draft.txt" in err and ": dev.db" in err
    mine.ok("undo")
    assert (mine.read("dev.db"), mine.read("draft.txt")) == ("my rows\n", "my draft\n")


def test_a_check_that_rewrites_its_report_is_quiet_and_undo_passes_over_it(mine):
    mine.script("test", "echo new > junit.xml")
    mine.commit(message="Add the check")
    mine.agents.on("work", write={"one.py": "one = 1\n"})
    mine.ok("work")

    assert "junit.xml" not in mine.ok("check").err

    assert mine.ok("undo").out == "removed one.py\n"
    assert mine.ok("undo", "2").out == "restored junit.xml\n"


@pytest.fixture
def installed(mine):
    mine.commit({"package-lock.json": "{}\n"})
    mine.write({"uv.lock": "", ".venv/pyvenv.cfg": "home = /usr/bin\n", ".venv/bin/activate": "# mine\n"})
    mine.write({".venv/lib/dep.py": "", "node_modules/dep/index.js": ""})
    return mine


@pytest.mark.parametrize("confined", [True, False])
def test_an_activation_script_is_put_back_and_a_changed_package_is_named(sandbox, installed, confined):
    if confined:
        allow_confining(sandbox)
    edits = "for file in .venv/bin/activate .venv/pyvenv.cfg node_modules/dep/index.js; do echo x >> $file; done"
    installed.agents.on("work", shell=f"{edits}; mkdir .venv/lib/__pycache__; touch .venv/lib/__pycache__/dep.pyc")

    err = installed.ok("work").err

    assert (installed.read(".venv/bin/activate"), installed.read(".venv/pyvenv.cfg")) == (
        "# mine\n",
        "home = /usr/bin\n",
    )
    assert "taken back: .venv/bin/activate, .venv/pyvenv.cfg" in err
    assert "take back: node_modules" in err and "`npm ci`" in err and "take back: .venv" not in err


def test_an_agent_can_install_and_a_deleted_environment_is_named_with_its_installer(sandbox, installed):
    allow_confining(sandbox)
    shell = "rm -r .venv; touch node_modules/new.js; mkdir -p a/.venv; echo home > a/.venv/pyvenv.cfg"
    installed.agents.on("work", shell=shell)

    err = installed.ok("work").err

    assert (installed / "node_modules/new.js").exists() and (installed / "a/.venv/pyvenv.cfg").exists()
    assert "deleted during work, which `undo` does not take back: .venv" in err and "run `uv sync`" in err
    assert not (installed / ".venv").exists()
