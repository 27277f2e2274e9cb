import plistlib
from pathlib import Path

import pytest

from busdev_driver.schedule import Entry, default_scheduler, keychain_warning, launchd


def test_a_mac_gets_launchd_and_a_word_on_the_keychain():
    assert [default_scheduler(platform) for platform in ("darwin", "linux")] == ["launchd", "cron"]
    assert "claude setup-token" in keychain_warning("launchd", "darwin")[1]
    assert "--for launchd" in keychain_warning("cron", "darwin")[1]
    assert keychain_warning("cron", "linux") is None


@pytest.mark.parametrize(("options", "before"), [([], []), (["--until=07:00"], ["/usr/bin/caffeinate", "-i"])])
def test_a_night_keeps_the_mac_awake(options, before):
    command = ["/bin/bus-dev", "@drive", *options]
    (text,) = launchd(Entry("app", 3600, command, Path("/log"), [])).values()
    assert plistlib.loads(text.encode())["ProgramArguments"] == [*before, *command]
