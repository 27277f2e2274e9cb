"""The entries that `drive schedule` prints."""

import json
import plistlib
import re
import shutil
import subprocess
from pathlib import PurePath

import pytest

from harness.driving import add_active_feature, settled
from harness.flows import prepare, statuses


@pytest.fixture
def repo(sandbox):
    return sandbox.repo("my 100% it's $HOME app")


def test_the_cron_line_works_under_an_empty_environment(repo):
    add_active_feature(prepare(repo), "Base", "one")
    line = repo.ok("drive", "schedule", "--every", "4h", "--for", "cron").out.strip()
    *when, command = line.split(" ", 5)
    assert when == ["0", "*/4", "*", "*", "*"]

    # As cron does it: the command ends at the first bare %, and \\% is a %.
    command = re.split(r"(?<!\\)%", command)[0].replace("\\%", "%")
    subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", check=True)
    settled(repo)

    assert json.loads(repo.read(".git/bus-dev-drive.log").splitlines()[-1])["data"]["action"] == "feature_advanced"
    assert statuses(repo) == ["done"]


def test_an_entry_can_run_a_whole_night(repo):
    assert "@drive --until=07:00 --jobs=2 >>" in repo.ok("drive", "schedule", "--until", "07:00", "-j", "2").out
    assert repo.run("drive", "schedule", "--until", "dawn").code == 2


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_systemd_units_pass_verification(repo, tmp_path):
    units = repo.ok("drive", "schedule", "--every", "90m", "--for", "systemd", "--json").json
    paths = [tmp_path / PurePath(name).name for name in units]
    for path, text in zip(paths, units.values(), strict=True):
        path.write_text(text)

    done = subprocess.run([shutil.which("systemd-analyze"), "verify", *paths], env={}, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "bus-dev-" not in done.stderr
    assert "my 100%% it's $$HOME app" in paths[0].read_text()
    assert "KillMode=process" in paths[0].read_text()


def test_the_launchd_job_keeps_its_run_alive_and_holds_no_key(repo):
    text = repo.ok(
        "drive", "schedule", "--for", "launchd", env={"ANTHROPIC_API_KEY": "secret", "BUS_AGENT": "claude"}
    ).out
    job = plistlib.loads(text.encode())
    assert (job["StartInterval"], job["AbandonProcessGroup"]) == (14400, True)
    assert {str(repo.root), "BUS_AGENT=claude", f"PATH={repo.sandbox.env['PATH']}"} < set(job["ProgramArguments"])
    assert "secret" not in text


def test_the_entry_names_the_active_virtual_environment_so_that_a_worktree_can_leave_it(repo):
    assert " VIRTUAL_ENV=/opt/venv " in repo.ok("drive", "schedule", env={"VIRTUAL_ENV": "/opt/venv"}).out


def test_it_warns_while_there_is_no_budget_or_nobody_to_tell(repo):
    warnings = repo.ok("drive", "schedule").err
    assert "no budget is set" in warnings
    assert "`notify`" in warnings
    repo.write({".bus/dev.yml": "budget: {usd_per_day: 5}\nnotify: tell\nsandbox: auto\n"})
    assert '"tell" is not a script action' in repo.run("drive", "schedule").err
    repo.script("tell", "true")
    assert "warning" not in repo.ok("drive", "schedule").err


@pytest.mark.parametrize("args", [("--every", "7h"), ("--every", "30s"), ("--every", "soon"), ("--for", "at")])
def test_what_a_scheduler_cannot_do_is_refused(repo, args):
    result = repo.run("drive", "schedule", *args)
    assert (result.code, result.out) == (2, "")


def test_what_leads_an_agent_to_its_service_is_carried_over_and_a_secret_is_only_named(repo):
    carried = {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "ANTHROPIC_BASE_URL": "https://gateway.example/v1",
        "HTTPS_PROXY": "http://proxy.example:3128",
        "GOOGLE_CLOUD_PROJECT": "mine",
    }
    secret = {
        "ANTHROPIC_API_KEY": "hush",
        "AWS_SECRET_ACCESS_KEY": "hush",
        "OPENAI_BASE_URL": "https://gateway.example/v1?key=hush",
        "http_proxy": "http://me:hush@proxy.example",
    }
    result = repo.ok("drive", "schedule", env=carried | secret)
    assert all(f"{name}={value}" in result.out for name, value in carried.items())
    assert f"leaves out {', '.join(secret)}," in result.err and "hush" not in result.out + result.err


def test_a_night_starts_at_midnight_and_needs_no_sandbox_setting(repo):
    def entry(scheduler):
        result = repo.ok("drive", "schedule", "--every", "24h", "--until", "07:00", "--for", scheduler)
        assert "sandbox" not in result.err
        return result.out

    assert entry("cron").startswith("0 0 * * * ")
    assert "[Timer]\nOnCalendar=daily\n\n" in entry("systemd")
    assert plistlib.loads(entry("launchd").encode())["StartCalendarInterval"] == {"Hour": 0, "Minute": 0}
