"""`set`, `unset`, `config` and `doctor`, and the order in which sources win."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from busdev_runner.settings import keys

FORMS = {
    "agent codex:local": ("agent", "codex:local"),
    "model Big-1": ("model", "Big-1"),
    "model-reasoning-effort xhigh": ("model_reasoning_effort", "xhigh"),
    "model-verbosity LOW": ("model_verbosity", "low"),
    "output-format ndjson": ("output_format", "ndjson"),
    "sandbox OFF": ("sandbox", "off"),
    "sandbox-env AWS_*": ("sandbox_env", ["AWS_*"]),
    "timeout 1h30m": ("timeout", "1h30m"),
    "agent-for @commit gemini": ("agent_for.builtin.commit", "gemini"),
    "model-for fix_it m": ("model_for.fix_it", "m"),
    "model-reasoning-effort-for work low": ("model_reasoning_effort_for.work", "low"),
    "model-verbosity-for @e2e high": ("model_verbosity_for.builtin.e2e", "high"),
    "model-reasoning-effort-for-model gpt-5.2 high": ("model_reasoning_effort_for_model.gpt-5_2e2", "high"),
    "model-verbosity-for-model o3 low": ("model_verbosity_for_model.o3", "low"),
    "env-for test GOFLAGS -mod=vendor": ("env_for.test.goflags", "-mod=vendor"),
    "allow-dirs-for work ../docs": ("allowed_dirs_for.work", ["../docs"]),
    "allow-dirs-for-module bus-a @work /x": ("allowed_dirs_for_module.bus-a.builtin.work", ["/x"]),
}
# For each setting, its sources from the weakest to the strongest.
ORDER = {
    "agent": "bus-agent.runtime bus-dev.agent bus-dev.agent_for.work bus-dev.agent_for.builtin.work "
    "BUS_AGENT BUS_DEV_AGENT --agent",
    "model": "bus-agent.model bus-dev.model bus-dev.model_for.work bus-dev.model_for.builtin.work "
    "BUS_DEV_MODEL --model",
    "timeout": "bus-agent.timeout bus-dev.timeout BUS_DEV_TIMEOUT --timeout",
    "output_format": "bus-agent.output_format bus-dev.output_format BUS_DEV_OUTPUT_FORMAT",
    **{
        name: f"bus-agent.{name} bus-dev.{name} bus-dev.{name}_for.work bus-dev.{name}_for.builtin.work "
        f"bus-dev.{name}_for_model.auto BUS_DEV_{name.upper()}"
        for name in ("model_reasoning_effort", "model_verbosity")
    },
}
VALUES = {
    "agent": ["gemini", "codex"],
    "model": ["a", "b"],
    "timeout": ["1m", "2m"],
    "output_format": ["ndjson", "text"],
}


class Preferences:
    def __init__(self, sandbox):
        self.path = sandbox.home / ".config/bus/preferences.json"

    def read(self):
        return json.loads(self.path.read_text())["values"] if self.path.exists() else {}

    def write(self, content):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(content if isinstance(content, bytes) else json.dumps({"values": content}).encode())


@pytest.fixture
def preferences(sandbox):
    return Preferences(sandbox)


def effective(project, *args, **options):
    rows = project.ok("config", "--json", *args, **options).json
    return {row["setting"]: (row["value"], row["source"]) for row in rows}


@pytest.mark.parametrize("line", FORMS)
def test_each_form_writes_its_own_key_and_unset_removes_it(sandbox, preferences, line):
    folder, (key, value), theirs = sandbox.folder("plain"), FORMS[line], {"bus-agent.model": "x", "other.k": [1, {}]}
    preferences.write(theirs)
    for words in ([f"bus-dev.{key}"], [key], line.split()[:-1]):
        assert folder.ok("set", *line.split(), env={"PATH": ""}).out == ""
        assert preferences.read() == {**theirs, f"bus-dev.{key}": value}
        folder.ok("unset", *words)
        assert preferences.read() == theirs
    folder.ok("unset", key)


@pytest.mark.parametrize(
    "line",
    [
        "set",
        "set colour red",
        "set agent",
        "set agent nope",
        "set agent codex gemini",
        "set model ",
        "set model-reasoning-effort huge",
        "set model-verbosity xhigh",
        "set output-format json",
        "set timeout 60",
        "set timeout 1h30",
        "set timeout soon5m",
        "set timeout -- -5m",
        f"set timeout {'9' * 30}h",
        "set agent-for Work codex",
        "set agent-for @test codex",
        "set agent-for @round codex",
        "set agent-for work nope",
        "set model-for a.b m",
        "set model-verbosity-for-model  low",
        "set env-for work lower x",
        "set env-for work 1A x",
        "set env-for work A",
        "set allow-dirs-for work",
        "set allow-dirs-for work ",
        "set allow-dirs-for-module Bus work /x",
        "unset",
        "unset modle",
        "unset model-for",
        "unset bus-agent.runtime",
    ],
)
def test_a_bad_setting_writes_nothing(repo, preferences, line):
    result = repo.run(*line.split(" "))
    assert result.code == 2
    assert "\nhint: " in result.err
    assert not preferences.path.exists()


@pytest.mark.parametrize("name", ORDER)
def test_each_source_wins_over_all_the_weaker_ones(repo, agents, preferences, name):
    agents.install("claude", "codex", "gemini")
    stored, env, flags = {}, {}, []
    assert effective(repo, "work")[name][1] in ("default", "first found on PATH")
    for number, source in enumerate(ORDER[name].split()):
        value = VALUES.get(name, ["low", "high"])[number % 2]
        if source.startswith("--"):
            flags = [source, value]
        else:
            (env if source.isupper() else stored)[source] = value
        preferences.write(stored)
        assert effective(repo, "work", *flags, env=env)[name] == (value, source)


def test_stored_settings_reach_the_agent(repo, agents, sandbox):
    agents.install("claude", "codex")
    docs, extra = sandbox.folder("docs").root, sandbox.folder("extra").root
    for line in (
        "agent-for @work codex",
        "model-for work gpt-5.2",
        "model-reasoning-effort-for-model gpt-5.2 xhigh",
        "model-verbosity low",
        "output-format ndjson",
        "env-for work BOTH plain",
        "env-for @work BOTH builtin",
        "env-for work ONE 1",
        "allow-dirs-for work src/../../docs",
        f"allow-dirs-for-module app work {extra}",
        "allow-dirs-for-module another work /nowhere",
    ):
        repo.ok("set", *line.split())

    result = repo.ok("work", "plan", env={"ONE": "0"})

    work, plan = agents.calls()
    line = " ".join(work.argv).replace('"', "")
    assert (work.runtime, plan.runtime) == ("codex", "claude")
    assert "work: agent codex, model gpt-5.2" in result.err
    for expected in ("gpt-5.2", "model_reasoning_effort=xhigh", "model_verbosity=low", str(docs), str(extra)):
        assert expected in line
    assert "/nowhere" not in line
    assert (work.env["BOTH"], work.env["ONE"], plan.env["ONE"]) == ("builtin", "1", "0")
    assert all("type" in json.loads(event) for event in result.out.splitlines())


def test_a_runtime_that_cannot_take_allowed_dirs_says_so_and_goes_on(repo, agents, sandbox):
    agents.install("cursor")
    repo.ok("set", "allow-dirs-for", "work", str(sandbox.home))
    assert "ignored" in repo.ok("work").err
    assert str(sandbox.home) not in agents.calls()[0].argv


def test_a_stored_timeout_ends_an_agent(repo, agents):
    repo.ok("set", "timeout", "200ms")
    agents.on("work", shell="sleep 600")
    result = repo.run("work")
    assert result.code == 1
    assert "timed out" in result.err


def test_a_script_gets_its_own_variables_but_the_catalog_wins(repo):
    repo.script("show", 'echo "$KEY $MODULE_NAME"')
    repo.ok("set", "env-for", "show", "KEY", "s3cret $(id)")
    repo.ok("set", "env-for", "show", "MODULE_NAME", "other")
    assert repo.ok("show").out == "s3cret $(id) app\n"
    shown = repo.ok("config", "show").out
    assert "bus-dev.env_for.show.key" in shown
    assert "s3cret" not in shown


def test_a_disabled_runtime_gives_way_to_the_next_source(repo, agents):
    agents.install("claude", "codex", "gemini")
    repo.ok("set", "agent", "gemini")
    result = repo.ok("--agent", "codex", "work", env={"BUS_AGENT_DISABLE": "codex"})
    assert "warning: codex (from --agent) is disabled" in result.err
    assert agents.calls()[0].runtime == "gemini"


@pytest.mark.parametrize(
    ("installed", "env", "chosen"),
    [
        ("gemini cursor codex claude", {}, "claude"),
        ("gemini cursor", {}, "cursor"),
        ("claude gemini", {"BUS_AGENT_ORDER": "codex,gemini"}, "gemini"),
        ("claude codex", {"BUS_AGENT_ENABLE": "codex"}, "codex"),
    ],
)
def test_the_automatic_runtime_is_the_first_found(repo, agents, installed, env, chosen):
    agents.install(*installed.split())
    repo.ok("work", env=env)
    assert agents.calls()[0].runtime == chosen


@pytest.mark.parametrize(
    ("flags", "env"), [(["--agent", "codex"], {}), ([], {"BUS_AGENT_DISABLE": "claude"})], ids=["missing", "none"]
)
def test_without_the_runtime_the_user_is_sent_to_its_install_page(repo, agents, flags, env):
    result = repo.run(*flags, "work", env=env)
    assert result.code == 1
    assert "developers.openai.com/codex/cli" in result.err
    assert agents.calls() == []


@pytest.mark.parametrize("source", ["BUS_DEV_AGENT", "BUS_DEV_TIMEOUT", "bus-dev.output_format", "bus-agent.runtime"])
def test_a_bad_value_names_its_source_before_any_step(repo, agents, preferences, source):
    preferences.write({source: "nonsense"})
    result = repo.run("plan", "work", env={source: "nonsense"})
    assert result.code == 2
    assert source in result.err
    assert agents.calls() == []


def test_a_dot_env_file_is_not_read(repo):
    repo.write({".env": "BUS_DEV_MODEL=sneaked\n"})
    assert effective(repo, env={"BUS_DEV_TIMEOUT": "5m"})["model"] == ("auto", "default")


@pytest.mark.parametrize(
    ("env", "file"),
    [
        ({"BUS_PREFERENCES_PATH": "p.json", "BUS_CONFIG_DIR": "dir"}, "p.json"),
        ({"BUS_CONFIG_DIR": "dir", "XDG_CONFIG_HOME": "xdg"}, "dir/preferences.json"),
        ({"XDG_CONFIG_HOME": "xdg"}, "xdg/bus/preferences.json"),
        ({"XDG_CONFIG_HOME": "old"}, "old/busdk/preferences.json"),
    ],
)
def test_where_preferences_are_kept(sandbox, env, file):
    folder = sandbox.folder("places")
    folder.write({"old/busdk/preferences.json": "{}"})
    folder.ok("set", "model", "m", env={name: str(folder / path) for name, path in env.items()})
    assert json.loads(folder.read(file)) == {"version": 1, "values": {"bus-dev.model": "m"}}
    assert (folder / file).stat().st_mode & 0o777 == 0o600


def test_preferences_saved_by_an_editor_or_holding_odd_bytes_stay_readable(repo, preferences):
    preferences.write(b'\xef\xbb\xbf{\r\n"values": {"bus-dev.pipeline.x": "[\\"work\\"]"}}')
    repo.ok("set", "env-for", "work", "ODD", "caf\udce9 日本")
    assert repo.ok("pipeline", "preview", "x").out == "work\n"
    assert preferences.read()["bus-dev.env_for.work.odd"] == "caf\udce9 日本"


@pytest.mark.parametrize("content", [b"{", b"[]", b'{"a": 1}', b"\xff", b'{"version": 2, "values": {}}'])
def test_preferences_that_cannot_be_read_are_never_overwritten(repo, preferences, content):
    preferences.write(content)
    result = repo.run("set", "model", "m")
    assert result.code == 2
    assert str(preferences.path) in result.err
    assert preferences.path.read_bytes() == content


def test_twenty_writers_at_once_lose_nothing(repo, preferences):
    writers = [repo.spawn("set", "model-for", f"step{number}", "m") for number in range(20)]
    assert [writer.wait() for writer in writers] == [0] * 20
    assert len(preferences.read()) == 20


def test_a_writer_killed_in_mid_write_leaves_the_old_preferences(repo, preferences):
    repo.ok("set", "model", "old")
    killed = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from busdev_cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", killed, "set", "model", "new"], env=repo.sandbox.env, check=False)
    assert done.returncode == -signal.SIGKILL
    repo.ok("set", "agent", "codex")
    assert preferences.read() == {"bus-dev.agent": "codex", "bus-dev.model": "old"}


def test_a_full_disk_leaves_the_old_preferences(repo, preferences, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    repo.ok("set", "model", "old")
    monkeypatch.setattr(os, "fsync", full)
    result = repo.run("set", "model", "new")
    assert result.code == 1
    assert "preferences.json: no space left" in result.err
    assert preferences.read() == {"bus-dev.model": "old"}
    assert not list(preferences.path.parent.glob(".*"))


def test_an_agent_cannot_change_preferences_through_bus_dev(repo, agents, preferences):
    agents.on("work", shell="bus-dev set env-for test SKIP 1 2>refusal || true")
    repo.ok("work")
    assert "may not change preferences" in repo.read("refusal")
    assert preferences.read() == {}


def test_config_shows_the_projects_settings_and_each_step_of_a_pipeline(repo):
    settings = "\ufeff# Ours\r\nbudget: {usd_per_day: 5}\r\nexecutors:\r\n- {name: big, agent: claude, model: opus}"
    repo.write({".bus/dev.yml": settings})
    found = effective(repo)
    assert found["agent"][0] == "big"
    assert found["model"] == ("opus", "executor big")
    assert found["budget.usd_per_day"] == (5, ".bus/dev.yml")
    assert found["budget.tokens_per_day"] == (None, "default")
    rows = [line.split() for line in repo.ok("config", "snapshot", "--model", "m").out.splitlines()]
    assert [row for row in rows if row[1] == "model"] == [
        [step, "model", "m", "--model"] for step in ("stage", "commit")
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("chekcs: [test]", 'did you mean "checks"'),
        ("checks: {test: 1}", "must be a list"),
        ("false", "must be a mapping"),
        ("checks: [a]\nchecks: [b]", "duplicate key"),
        ("budget: {usd_per_day: five}", "budget.usd_per_day must be a number"),
        ("executors: [{agent: claude, tier: best}]", "executors[1].tier"),
        ("tasks_dir: ../tasks", "inside the repository"),
        ("tasks_dir: docs\\tasks", "written with /"),
        ("features_dir: ~/features", "no ~"),
        ("budget: {tokens_per_day: 1,000}", "no commas"),
        ("notify: a\nnotify: b", 'duplicate key "notify", in'),
        ("a: &a [x]\nb: [*a, *a]", "alias"),
        ("checks:\n\t- test", "dev.yml:2"),
        (b"notify: caf\xe9", "not UTF-8"),
        pytest.param("#" * 2**21, "limit of 1 MB", id="large"),
        pytest.param("[" * 100_000, "limit of 32", id="deep"),
    ],
)
def test_bad_project_settings_stop_a_run_before_any_step(repo, agents, content, cause):
    repo.write({".bus/dev.yml": content})
    result = repo.run("work")
    assert result.code == 2
    assert ".bus/dev.yml" in result.err
    assert cause in result.err
    assert agents.calls() == []


def test_doctor_reports_git_and_each_runtime_without_asking_an_agent(repo, agents):
    found = {one["subject"]: one for one in repo.ok("doctor", "--json").json["findings"]}
    assert found["git"]["detail"].startswith("git version")
    assert found["claude"]["detail"].startswith("1.2.3 at ")
    assert [found[name]["status"] for name in ("codex", "cursor", "gemini")] == ["absent"] * 3
    assert agents.calls() == []


def test_doctor_names_the_kind_of_login_and_ends_with_whether_do_will_work(repo, agents):
    def closing(folder, **env):
        result = folder.run("doctor", "--sandbox", "off", env=env)
        assert "hush" not in result.out + result.err
        return result.out, result.out.rpartition(" do: ")[2]

    repo.script("test", "pytest")
    repo.commit(message="Add a check")
    report, verdict = closing(repo, ANTHROPIC_API_KEY="hush")
    assert "login: a key or token in ANTHROPIC_API_KEY" in report and verdict.startswith("ready")
    report, verdict = closing(repo)
    assert "login: none was found" in report and verdict.endswith("see the remedy for login\n")
    repo.git("checkout", "-q", "--orphan", "empty")
    agents.install()
    assert closing(repo)[1].startswith("not ready") and "remedy for module, agent" in closing(repo)[1]
    assert agents.calls() == []


def test_doctor_finds_every_fault_at_once_each_with_a_remedy(repo, preferences):
    files = {"loop.yml": "- loop", "crlf.sh": "true\r\n", "ask.txt": "{{NOPE}}", "commit.yml": "- work"}
    repo.write({".bus/dev.yml": "checks: [gone]", **{f".bus/dev/{name}": text for name, text in files.items()}})
    preferences.write({"bus-dev.agent_for.work": "gpt", "bus-dev.modle": "x", "bus-dev.pipeline.p": 3})

    result = repo.run("doctor", "--json", env={"BUS_DEV_TIMEOUT": "soon", "BUS_DEV_AGENT": "codex"})

    assert result.code == 1
    faults = [one for one in result.json["findings"] if one["status"] in ("failed", "warning")]
    causes = ["loop -> loop", "CRLF", "NOPE", "commit.yml", "gone", "agent_for.work", "modle", "pipeline.p"]
    causes += ["BUS_DEV_TIMEOUT", "codex runtime is not installed"]
    assert sorted(cause for one in faults for cause in causes if cause in one["detail"]) == sorted(causes)
    assert all(one["remedy"] for one in faults)


def test_doctor_validates_the_repositorys_flows(repo):
    flow = "description: Commit\nstart: save\nstates:\n  save: {run: snapshot, ok: %s}\n"
    repo.write({".bus/dev/flows/mine.yml": flow % "done"})
    repo.ok("doctor")
    repo.write({".bus/dev/flows/mine.yml": flow % "nowhere", ".bus/dev/flows/other.yml": flow % "astray"})
    result = repo.run("doctor")
    assert result.code == 1
    assert "nowhere" in result.out
    assert "astray" in result.out


def test_doctor_goes_on_without_git_or_readable_preferences(repo, sandbox, preferences):
    preferences.write(b"{")
    result = repo.run("doctor", env={"PATH": str(sandbox.bin)})
    assert result.code == 1
    assert "git is not installed" in result.out
    assert "is not valid JSON" in result.out
    assert "ok       agent: claude" in result.out


def test_the_settings_reference_has_every_form_and_its_example_is_valid(repo):
    page = (Path(__file__).parents[1] / "docs/settings.md").read_text()
    assert [name for name in keys.FORMS if f"| `{name} " not in page] == []
    assert {line.split()[0] for line in FORMS} == set(keys.FORMS)
    repo.write({".bus/dev.yml": page.split("```yaml\n")[1].split("```")[0]})
    defaults = [name for name, (_, source) in effective(repo).items() if source == "default"]
    assert defaults == [
        "model_reasoning_effort",
        "model_verbosity",
        "timeout",
        "output_format",
        "preferences",
        "docs_base_url",
    ]


@pytest.mark.parametrize("source", ["BUS_AGENT", "bus-dev.agent", "bus-agent.runtime"])
def test_a_bad_agent_that_is_overridden_stops_nothing_but_doctor_names_it(repo, agents, preferences, source):
    preferences.write({source: "nonsense"})
    env = {source: "nonsense", "BUS_DEV_AGENT": "claude"}
    repo.ok("work", env=env)
    repo.ok("--agent", "claude", "work", env={source: "nonsense"})
    assert agents.steps() == ["work", "work"]
    assert f'"nonsense" ({source})' in repo.run("doctor", env=env).out


def test_a_script_needs_no_valid_agent_settings_but_a_bad_flag_is_bad_usage(repo):
    repo.script("test", "echo ran")
    assert repo.ok("test", env={"BUS_DEV_AGENT": "nonsense", "BUS_DEV_OUTPUT_FORMAT": "nonsense"}).out == "ran\n"
    assert [repo.run(flag, "nonsense", "test").code for flag in ("--agent", "--timeout")] == [2, 2]


def test_a_key_may_spell_its_step_or_model_as_it_is_typed(repo, preferences):
    preferences.write({"bus-dev.model_for.@work": "gpt-5.2", "bus-dev.model_verbosity_for_model.gpt-5.2": "low"})
    found = effective(repo, "work")
    assert (found["model"][0], found["model_verbosity"][0]) == ("gpt-5.2", "low")


def test_unset_takes_a_key_as_it_is_typed(repo):
    repo.ok("set", "env-for", "@work", "TOKEN", "x")
    assert "unset bus-dev.env_for.builtin.work.token" in repo.ok("unset", "env_for.@work.TOKEN").err


def test_the_version_of_the_preferences_may_be_text(repo):
    repo.write({"mine.json": '{"version": "1", "values": {"bus-dev.model": "m"}}'})
    assert effective(repo, env={"BUS_PREFERENCES_PATH": str(repo / "mine.json")})["model"][0] == "m"


@pytest.mark.parametrize(
    ("file", "text", "shown"),
    [
        (".bus/dev.yml", "budget:\n\tusd_per_day: 2\n", r"\tusd_per_day"),
        (".bus/dev.yml", "```yaml\nchecks: []\n```\n", "```yaml"),
        (".bus/dev/ship.yml", "\t- work\n", r"\t- work"),
    ],
)
def test_yaml_that_cannot_be_read_shows_the_line_with_what_is_invisible(repo, file, text, shown):
    repo.write({".bus/dev/ship.yml": "- work\n", file: text})
    result = repo.run("--check", "ship")
    assert (result.code, shown in result.err) == (2, True), result.err


def test_doctor_names_a_mistyped_step_that_may_use_the_network(repo):
    repo.write({".bus/dev.yml": "allow_network: [wrok, implement, '@e2e']\n"})
    found = [one for one in repo.ok("doctor", "--json").json["findings"] if "allow_network" in one["subject"]]
    assert [(one["detail"].split()[0], 'did you mean "work"' in one["remedy"]) for one in found] == [("wrok", True)]
