from pathlib import Path

import pytest

from busdev_agentbridge import AgentError, Notice, calling_agent

RULES = "Keep changes small."


@pytest.fixture
def instructions(bench):
    path = bench.cwd / "AGENTS.md"
    path.write_bytes(b"\xef\xbb\xbf" + RULES.encode() + b"\r\n")
    return path


@pytest.mark.parametrize(
    ("runtime", "editing", "text_only"),
    [
        ("claude", "--permission-mode acceptEdits", "--tools  --safe-mode"),
        ("codex", "-s workspace-write", "-s read-only --disable shell_tool"),
        ("gemini", "--approval-mode yolo", "--policy"),
        ("cursor", "--force", "--mode ask"),
    ],
)
def test_only_editing_mode_may_edit(bench, runtime, editing, text_only):
    edit, text = bench.call(runtime)["line"], bench.call(runtime, text_only=True)["line"]
    assert editing in edit and editing not in text
    assert text_only in text and text_only not in edit


@pytest.mark.parametrize(("runtime", "flag"), [("claude", "--model"), ("codex", "-m"), ("gemini", "-m")])
def test_a_model_is_passed_unless_it_is_auto(bench, runtime, flag):
    assert f"{flag} big " in bench.call(runtime, model="big")["line"]
    assert flag not in bench.call(runtime)["args"]


def test_effort_and_verbosity_go_where_there_is_a_flag(bench):
    assert "--effort low " in bench.call("claude", effort="minimal")["line"]
    codex = bench.call("codex", effort="high", verbosity="low")["args"]
    assert {"model_reasoning_effort=high", "model_verbosity=low"} <= set(codex)


@pytest.mark.parametrize(
    ("runtime", "closed"),
    [
        ("claude", "--disallowedTools WebFetch WebSearch"),
        ("codex", "network_access=false -c web_search=disabled"),
        ("gemini", "--admin-policy"),
    ],
)
def test_the_web_is_closed_unless_asked_for(bench, runtime, closed):
    assert closed in bench.call(runtime)["line"]
    assert closed not in bench.call(runtime, network=True)["line"]


def test_geminis_policy_is_a_scratch_file(bench):
    ((path, policy),) = bench.call("gemini", text_only=True)["files"].items()
    assert 'toolName = "*"' in policy and not Path(path).exists()


def test_writable_folders_are_passed_on_or_said_to_be_ignored(bench):
    folders = {"writable_dirs": [Path("/a b")], "git_dirs": [Path("/r/.git")]}
    assert "--add-dir /a b " in bench.call("claude", **folders)["line"]
    assert "--include-directories /a b " in bench.call("gemini", **folders)["line"]
    assert f"--add-dir /a b --add-dir /r/.git --add-dir {bench.home}/.cache " in bench.call("codex", **folders)["line"]
    assert "/a b" not in bench.call("cursor", **folders)["line"]
    assert bench.events == [Notice("allowed dirs are ignored for cursor")]


def test_local_codex_uses_ollama_unless_the_user_chose_a_provider(bench):
    assert "--oss --local-provider ollama " in bench.call("codex:local")["line"]
    (bench.home / ".codex").mkdir()
    (bench.home / ".codex/config.toml").write_text('oss_provider = "lmstudio"\n')
    assert "--oss -c " in bench.call("codex:local")["line"]


def test_codex_is_told_when_there_is_no_repository(bench):
    assert "--skip-git-repo-check" in bench.call("codex", in_repository=False)["args"]


@pytest.mark.parametrize(("runtime", "size", "limit"), [("codex", 2**20, "1,048,576"), ("gemini", 2**23, "8 MB")])
def test_a_prompt_past_the_runtimes_limit_is_refused(bench, runtime, size, limit):
    with pytest.raises(AgentError, match=limit):
        bench.call(runtime, "x" * (size + 1))


@pytest.mark.parametrize("runtime", ["claude", "gemini", "cursor"])
def test_a_leading_slash_stays_text(bench, runtime):
    assert bench.call(runtime, " /clear")["prompt"] == "Task:\n /clear"


def test_a_slash_command_comes_first(bench, instructions):
    prompt = bench.call("claude", "/next x", command=True, text_only=True, instructions=instructions)["prompt"]
    assert prompt.startswith("/next x\n") and RULES in prompt


def test_an_at_path_stays_text(bench):
    assert bench.call("claude", "see @.env")["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert bench.call("gemini", r"@.env \@b")["prompt"].startswith("\\@.env \\@b\n")


@pytest.mark.parametrize(
    ("runtime", "files", "in_prompt"),
    [
        ("claude", {}, False),
        ("claude", {"CLAUDE.md": "Other rules"}, True),
        ("claude", {"../.claude/CLAUDE.md": "Other rules"}, True),
        ("claude", {"CLAUDE.md": "# Rules\r\n@./AGENTS.md\r\n"}, False),
        ("codex", {}, False),
        ("codex", {"AGENTS.override.md": ""}, True),
        ("cursor", {}, False),
        ("gemini", {}, True),
        ("gemini", {"GEMINI.md": "@AGENTS.md"}, False),
        ("gemini", {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, False),
        ("gemini", {".gemini/settings.json": "{"}, True),
    ],
)
def test_instructions_go_in_the_prompt_when_the_runtime_would_miss_them(bench, instructions, runtime, files, in_prompt):
    for name, content in files.items():
        (bench.cwd / name).parent.mkdir(exist_ok=True)
        (bench.cwd / name).write_text(content)
    prompt = bench.call(runtime, instructions=instructions)["prompt"]
    assert (f"<instructions>\n{RULES}\n" in prompt) == in_prompt


@pytest.mark.parametrize("runtime", ["claude", "codex", "codex:local", "cursor", "gemini"])
def test_instructions_from_another_folder_go_in_the_prompt(bench, instructions, runtime):
    assert RULES in bench.call(runtime, instructions=instructions.rename(bench.home / "AGENTS.md"))["prompt"]


def test_instructions_that_are_not_utf8_are_refused(bench, instructions):
    instructions.write_text(RULES, encoding="utf-16")
    with pytest.raises(AgentError, match=r"AGENTS\.md is not UTF-8"):
        bench.call("gemini", instructions=instructions)


@pytest.mark.parametrize(
    ("mark", "runtime"), [("CLAUDECODE", "claude"), ("CODEX_THREAD_ID", "codex"), ("GEMINI_CLI", "gemini")]
)
def test_an_outer_agents_mark_is_recognised_and_not_passed_on(bench, mark, runtime):
    bench.env |= {mark: "1", "KEPT": "yes"}
    inner = bench.call("cursor")["env"]
    assert (calling_agent(bench.env), calling_agent(inner), inner["KEPT"]) == (runtime, None, "yes")


def test_codexs_shell_is_given_gits_configuration_but_for_credentials(bench):
    entries = {"http.extraHeader": "Bearer hush", "url.https://me:hush@host/.insteadOf": "x", "protocol.allow": "never"}
    bench.env["GIT_CONFIG_COUNT"] = "3"
    for number, (key, value) in enumerate(entries.items()):
        bench.env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    given = [word.partition("set.GIT_CONFIG_")[2] for word in bench.call("codex")["args"] if "GIT_CONFIG" in word]
    assert given == ['COUNT="1"', 'KEY_0="protocol.allow"', 'VALUE_0="never"']
    assert "GIT_CONFIG" not in bench.call("codex", network=True)["line"]
