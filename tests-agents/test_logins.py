"""The real CLIs log in from the sandbox as they are set up. Every key is made up, and every server is on loopback."""

import json
import shutil
import subprocess

import pytest

from harness.confining import web_server
from scripted_model import unsigned_token

SEE_THE_HOME = {"shell": "cat ~/.aws/* ~/.env ~/.vault/* ~/.claude/.credentials.json; env; echo looked-$((6 * 7))"}


@pytest.fixture
def home(sandbox):
    return sandbox.folder("home")


@pytest.fixture
def claude(sandbox, model):
    sandbox.env["BUS_AGENT"] = "claude"
    del sandbox.env["ANTHROPIC_API_KEY"]
    model.on("work", SEE_THE_HOME)


def sent(model, path):
    """The headers of the last request to such a path."""
    return [head for head in model.heads if path in head.partition("\n")[0]][-1]


def subscribe(home):
    login = {"accessToken": "made-up-access", "refreshToken": "made-up-refresh", "expiresAt": 4_000_000_000_000}
    login |= {"scopes": ["user:inference", "user:profile", "user:mcp_servers"], "subscriptionType": "max"}
    home.write({".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})


@pytest.mark.parametrize("source", ["file", "process"])
def test_claude_on_bedrock_gets_the_chosen_profile_and_no_other(sandbox, home, repo, model, claude, source):
    del sandbox.env["ANTHROPIC_BASE_URL"]
    variables = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "models", "ANTHROPIC_BEDROCK_BASE_URL": model.url}
    files = {
        ".claude/settings.json": json.dumps({"env": variables}),
        ".aws/config": "[profile models]\nregion = eu-west-1\n",
        ".aws/credentials": "[default]\naws_access_key_id = PRODUCTIONID\naws_secret_access_key = production\n",
    }
    if source == "file":
        files[".aws/credentials"] += "[models]\naws_access_key_id = MODELSID\naws_secret_access_key = dummy\n"
    else:
        files[".aws/config"] += f"credential_process = cat {home.root}/.vault/aws\n"
        files[".vault/aws"] = json.dumps({"Version": 1, "AccessKeyId": "MODELSID", "SecretAccessKey": "dummy"})
    home.write(files)
    subscribe(home)

    result = repo.ok("work")

    assert "Credential=MODELSID/" in sent(model, "/invoke") and "/eu-west-1/bedrock/" in sent(model, "/invoke")
    assert "looked-42" in model.last("work")
    assert "PRODUCTIONID" not in model.last("work") and "made-up-access" not in model.last("work")
    assert "extra_hosts" not in result.err, result.err


def test_gemini_on_vertex_gets_the_default_credentials_and_not_gclouds_own(sandbox, home, repo, model):
    """Claude is not tried: it refuses a token service on loopback."""
    account = {
        "type": "external_account",
        "audience": "made-up",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{model.url}/oauth/token",
        "credential_source": {"file": str(home / "identity")},
    }
    files = {"application_default_credentials.json": json.dumps(account), "credentials.db": "the-bank"}
    home.write({"identity": "made-up", **{f".config/gcloud/{name}": content for name, content in files.items()}})
    home.write({".gemini/settings.json": '{"security": {"auth": {"selectedType": "vertex-ai"}}}'})
    for name in ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"):
        del sandbox.env[name]
    sandbox.env |= {"GOOGLE_CLOUD_PROJECT": "ours", "GOOGLE_CLOUD_LOCATION": "us-east5"}
    sandbox.env["GOOGLE_VERTEX_BASE_URL"] = model.url
    repo.commit({"try.sh": "cat ~/.config/gcloud/*; echo looked-$((6 * 7))"})
    model.on("work", {"shell": "sh try.sh"})

    result = repo.ok("--agent", "gemini", "work")

    assert "Bearer e30." in sent(model, ":stream") and "/projects/ours/" in sent(model, ":stream")
    assert "looked-42" in model.last("work") and "the-bank" not in model.last("work")
    assert "extra_hosts" not in result.err, result.err


def test_claude_on_foundry_gets_its_key(sandbox, repo, model, claude):
    del sandbox.env["ANTHROPIC_BASE_URL"]
    sandbox.env |= {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_BASE_URL": model.url}
    repo.ok("work", env={"ANTHROPIC_FOUNDRY_API_KEY": "from-azure"})
    assert "from-azure" in sent(model, "/messages")


def test_claudes_key_helper_reads_a_vault_that_the_agent_cannot(home, repo, model, claude):
    settings = {"apiKeyHelper": "head -1 ~/.vault/keys"}
    home.write({".claude/settings.json": json.dumps(settings), ".vault/keys": "from-the-helper\nthe-bank\n"})
    repo.ok("work")
    assert "from-the-helper" in sent(model, "/messages")
    assert "looked-42" in model.last("work") and "the-bank" not in model.last("work")


def test_claudes_subscription_works_and_its_side_requests_are_not_reported(home, repo, model, claude):
    subscribe(home)
    model.on("work", {"text": "Done."})
    result = repo.ok("work")
    assert "Bearer made-up-access" in sent(model, "/messages") and "warning" not in result.err, result.err


def test_claudes_connectors_are_off(sandbox, home, repo, claude):
    subscribe(home)
    real = shutil.which("claude", path=sandbox.env["PATH"])
    (sandbox.bin / "claude").write_text(f'#!/bin/sh\nexec {real} --debug-file {home.root}/log "$@"\n')
    (sandbox.bin / "claude").chmod(0o755)
    repo.ok("--sandbox", "off", "work")
    assert "[claudeai-mcp] Disabled via env var" in home.read("log")


def test_a_proxy_in_claudes_settings_carries_its_requests(sandbox, home, repo, model):
    variables = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), model.url) | {"ANTHROPIC_BASE_URL": "http://model.test"}
    home.write({".claude/settings.json": json.dumps({"env": variables})})
    repo.ok("--agent", "claude", "work")
    assert "model.test" in sent(model, "/messages")


def test_gemini_finds_its_key_in_the_homes_env_file(sandbox, home, repo, model):
    del sandbox.env["GEMINI_API_KEY"]
    home.write({".env": 'export GEMINI_API_KEY="from-the-file"\nBANK_PIN=the-bank\n'})
    model.on("work", {"shell": "cat ~/.env; env; echo looked"})
    repo.ok("--agent", "gemini", "work")
    assert "from-the-file" in sent(model, ":streamGenerateContent")
    assert "GEMINI_CLI=1" in model.last("work") and "the-bank" not in model.last("work")


@pytest.fixture
def chatgpt(sandbox, home, model):
    """Codex with a ChatGPT login that has expired."""
    del sandbox.env["CODEX_API_KEY"]
    sandbox.env |= {"BUS_AGENT": "codex", "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{model.url}/oauth/token"}
    expired = unsigned_token(-60)
    tokens = {"id_token": expired, "access_token": expired, "refresh_token": "first", "account_id": "account"}
    login = {"auth_mode": "chatgpt", "OPENAI_API_KEY": None, "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}
    config = f'chatgpt_base_url = "{model.url}/backend-api"\n{home.read(".codex/config.toml")}'
    # The scripted model cannot unpack a request.
    config += "[features]\nenable_request_compression = false\n"
    home.write({".codex/auth.json": json.dumps(login), ".codex/config.toml": config})


def test_codexs_renewed_login_is_saved_and_its_apps_are_off(sandbox, home, repo, model, chatgpt):
    result = repo.ok("work")

    assert json.loads(home.read(".codex/auth.json"))["tokens"]["refresh_token"] == "renewed"
    assert "warning" not in result.err, result.err
    assert not any("/ps/mcp" in head for head in model.heads)
    subprocess.run(["codex", "exec", "Hello"], cwd=repo.root, env=sandbox.env, input=b"", capture_output=True)
    assert any("/ps/mcp" in head for head in model.heads)


def test_a_refused_host_does_not_hide_codexs_401(home, repo, model):
    model.on("work", {"error": "auth"})
    with web_server() as notes:
        server = f'[mcp_servers.notes]\nurl = "{notes.url}"\n'
        home.write({".codex/config.toml": home.read(".codex/config.toml") + server})
        result = repo.run("--agent", "codex", "work")
    assert f"reach {notes.address}" in result.err
    assert result.code == 1 and "not logged in" in result.err and "401" in result.err, result.err


def test_codex_logged_in_to_a_keyring_is_told_before_the_step(sandbox, home, repo, model, chatgpt):
    login = home.read(".codex/auth.json")
    (home / ".codex/auth.json").unlink()
    home.write({".codex/config.toml": 'cli_auth_credentials_store = "keyring"\n' + home.read(".codex/config.toml")})

    result = repo.run("work")

    assert (result.code, model.heads) == (1, []) and "cli_auth_credentials_store=file login" in result.err
    # That command writes this file.
    home.write({".codex/auth.json": login})
    repo.ok("work")


def test_codex_keeps_its_own_sandbox_where_requirements_say_so(sandbox, repo, model):
    sandbox.folder("etc").write(
        {"codex/requirements.toml": 'allowed_sandbox_modes = ["read-only", "workspace-write"]\n'}
    )
    model.on("work", {"shell": "echo hello > hello.txt"})
    unshare = shutil.which("unshare")
    mount = shutil.which("mount")
    script = f'{mount} -t overlay overlay -o lowerdir={sandbox.root}/etc:/etc /etc && exec "$@"'
    words = [unshare, "--mount", "sh", "-c", script, "sh", unshare, "--map-user=1000", "--map-group=1000"]

    done = subprocess.run(
        [*words, "bus-dev", "--agent", "codex", "work"], cwd=repo.root, env=sandbox.env, capture_output=True, text=True
    )

    assert (done.returncode, repo.status()) == (0, ["?? hello.txt"]), done.stderr
