import sys

import pytest

from busdev_sandbox import Policy, Refusal, SandboxError, confined, unavailable


def test_only_what_the_policy_names_can_be_written(run, tmp_path):
    (other := tmp_path / "other").mkdir()
    run(Policy(write=[run.cwd], read=[other]), "sh", "-c", "echo a > made; echo b > ../other/made")
    assert (run.cwd / "made").read_text() == "a\n"
    assert list(other.iterdir()) == []
    assert run.refusals == [Refusal("write", str(other / "made"))]


@pytest.mark.parametrize("command", ["echo x > .env", "rm .env", "mv .env old", "sed -i s/1/2/ .env"])
def test_a_read_only_file_in_a_writable_folder_stays(run, command):
    (kept := run.cwd / ".env").write_text("KEY=1\n")
    assert run(Policy(write=[run.cwd], read=[kept]), "sh", "-c", f"cat .env; {command}").startswith("KEY=1\n")
    assert (run.code != 0, kept.read_text()) == (True, "KEY=1\n")
    assert command.startswith("sed") or run.refusals == [Refusal("write", str(kept))]


def test_the_longest_path_decides(run):
    home = run.cwd / "home"
    for name in ("key", "tools/tool", "tools/token"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"<{name}>")
    policy = Policy(write=[run.cwd], hide=[home, home / "tools/token"], read=[home / "tools", home / "missing"])
    output = run(policy, "sh", "-c", f"cat {home}/key {home}/never home/tools/*; echo x > home/dropped")
    assert [name for name in ("key", "tools/tool", "tools/token") if f"<{name}>" in output] == ["tools/tool"]
    assert run.refusals == [Refusal("read", str(home / "key"))]
    assert not (home / "dropped").exists()


def test_a_link_in_a_hidden_folder_still_leads_to_what_is_shown(run, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "dotfiles/config").write_text("shown")
    (tmp_path / "middle").symlink_to("dotfiles")
    (tmp_path / ".config").symlink_to(tmp_path / "middle/config")
    assert run(Policy(read=[run.cwd, tmp_path / ".config"], hide=[tmp_path]), "cat", "../.config") == "shown"


def test_a_stand_in_takes_the_place_of_a_file(run):
    (file := run.cwd / "settings").write_text("secret")
    assert run(Policy(write=[run.cwd], stand_ins={file: b"harmless"}), "cat", file) == "harmless"
    assert file.read_text() == "secret"


def test_a_linked_stand_in_is_found_in_a_hidden_folder(run, tmp_path):
    (tmp_path / "kept").write_text("secret")
    (link := tmp_path / "settings").symlink_to("kept")
    assert run(Policy(write=[run.cwd], hide=[tmp_path], stand_ins={link: b"harmless"}), "cat", link) == "harmless"


def test_a_replaced_folder_takes_the_writes_and_shows_only_what_is_named(run, tmp_path):
    for name in ("real/rules", "real/history", "other/login"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"<{name}>")
    real = tmp_path / "real"
    policy = Policy(write=[run.cwd], read=[real / "rules"], replaced={real: tmp_path / "other"})

    output = run(policy, "sh", "-c", "cd ../real; cat *; echo new > made; echo changed > rules")

    assert output.startswith("<other/login><real/rules>")
    assert {path.name: path.read_text() for path in real.iterdir()} == {
        "rules": "<real/rules>",
        "history": "<real/history>",
    }
    assert (tmp_path / "other/made").read_text() == "new\n"
    assert policy.hidden([real / "rules", real / "history"]) == [real / "history"]


def test_a_hidden_working_folder_is_refused(run):
    with pytest.raises(SandboxError, match="where the command is to run"):
        run(Policy(hide=[run.cwd]), "true")


def test_a_path_is_not_taken_for_a_list():
    with pytest.raises(TypeError, match="takes a list"):
        Policy(write="/src")


def test_each_reason_for_having_no_sandbox_comes_with_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert "install" in unavailable({"PATH": str(tmp_path)}).hint
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr("busdev_sandbox.bubblewrap._APPARMOR_RESTRICTION", tmp_path / "restriction")
    problem = unavailable({"PATH": str(tmp_path)})
    assert "No permissions" in str(problem) and "user namespaces" in problem.hint
    (tmp_path / "restriction").write_text("1\n")
    assert "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in unavailable({"PATH": str(tmp_path)}).hint
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SandboxError, match="no sandbox for macOS"):
        confined(Policy(), {})
