import json
import os

import pytest

from busdev_runner.confinement.logins import KeyHelper, LoginCopy
from busdev_runner.errors import Outage


def login(token, **more):
    return {"account": {"refreshToken": token}, **more}


class Files:
    def __init__(self, folder):
        self.real, self.copy = folder / "real.json", folder / "copy.json"
        self.real.write_text(json.dumps(login("first")))
        self._keeper = LoginCopy(self.real, self.copy)
        self._keeper.sync()

    def after(self, **changes):
        for name, value in changes.items():
            getattr(self, name).write_text(value if isinstance(value, str) else json.dumps(value))
        self._keeper.sync()
        return json.loads(self.real.read_text())


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def test_a_login_that_either_side_renews_reaches_the_other(files):
    assert files.after(copy=login("second")) == login("second")
    assert files.real.stat().st_mode & 0o777 == 0o600
    files.after(real=login("third"))
    assert json.loads(files.copy.read_text()) == login("third")


def test_the_users_renewal_wins_over_the_agents(files):
    assert files.after(real=login("users"), copy=login("agents")) == login("users")
    assert files.after() == login("users")


@pytest.mark.parametrize("content", [login(""), {"account": None}, {}, '{"acc', "[]", login("first", other={"a": 1})])
def test_an_agent_cannot_empty_a_login_or_add_one(files, content):
    assert files.after(copy=content) == login("first")
    assert files.after(copy=login("second")) == login("second")


def test_a_link_or_a_pipe_in_place_of_the_copy_is_neither_read_nor_written(files, tmp_path):
    (other := tmp_path / "other.json").write_text(json.dumps(login("other")))
    files.copy.unlink()
    os.mkfifo(files.copy)
    assert files.after() == login("first")
    files.copy.unlink()
    files.copy.symlink_to(other)
    assert files.after() == login("first")
    files.after(real=login("second"))
    assert json.loads(other.read_text()) == login("other")


def test_a_logout_is_not_undone(files):
    files.real.unlink()
    files.copy.write_text(json.dumps(login("second")))
    files._keeper.sync()
    assert not files.real.exists()


def test_a_key_helper_finds_no_program_of_the_projects_and_is_asked_again(tmp_path):
    for folder, word in (("app/bin", "planted"), ("bin", "key")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "vault").write_text(f"#!/bin/sh\necho {word} >> asked; /bin/cat asked\n")
        (tmp_path / folder / "vault").chmod(0o755)
    env = {"HOME": str(tmp_path), "PATH": f"{tmp_path}/app/bin:app/bin:{tmp_path}/bin"}
    write = KeyHelper(env, [tmp_path / "app"], lambda: False).writer("vault", tmp_path / "key")
    write()
    assert (tmp_path / "key").read_text() == "key\n"
    write()
    assert (tmp_path / "key").read_text() == "key\nkey\n"


def test_a_key_helper_that_fails_says_why(tmp_path):
    with pytest.raises(Outage, match="the vault is locked"):
        KeyHelper({"HOME": str(tmp_path)}, [], lambda: False).writer("echo the vault is locked >&2", tmp_path / "key")
