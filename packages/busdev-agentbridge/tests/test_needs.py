"""What each runtime is given in a sandbox, for the ways in which users set it up. Every login here is made up."""

import hashlib
import json
import os
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from busdev_agentbridge import Checkout, is_unreachable, needs_of
from busdev_agentbridge.setups import claude, codex


class Home:
    def __init__(self, root):
        self.root, self.project, self.ignored = root, root / "app", set()
        self.project.mkdir(parents=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    def link(self, name, target):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).symlink_to(self.root / target)

    def needs(self, runtime, **env):
        checkout = Checkout(self.project, self.project, self.project, lambda path: path.name in self.ignored)
        return needs_of(runtime, {"HOME": str(self.root), **env}, checkout)

    def names(self, paths):
        return {os.path.relpath(path, self.root) for path in paths}

    def visible(self, needs):
        """The files of the home that an agent could read, apart from the project's."""
        shown = [path.resolve() for path in (*needs.settings, *needs.login_files, *needs.copies, *needs.state)]
        files = (Path(folder, name) for folder, _, names in os.walk(self.root) for name in names)
        return self.names(file for file in files if not file.is_symlink() and any(map(file.is_relative_to, shown)))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(claude, "MANAGED", tmp_path / "home/etc")
    monkeypatch.setattr(codex, "MANAGED", tmp_path / "home/etc")
    return Home(tmp_path.resolve() / "home")


def passes(needs, variable):
    return any(fnmatchcase(variable, pattern) for pattern in needs.login)


def hook(command):
    return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}}


@pytest.mark.parametrize(
    ("runtime", "file", "content"),
    [
        ("claude", ".claude/settings.json", hook("~/dotfiles/guard.sh")),
        ("claude", ".claude/settings.json", {"statusLine": {"command": 'sh "$HOME"/dotfiles/guard.sh'}}),
        ("claude", ".claude/settings.json", "\ufeff" + json.dumps(hook('bash "${HOME}/dotfiles/guard.sh" -x'))),
        ("codex", ".codex/hooks.json", hook("~/dotfiles/guard.sh")),
        ("codex", ".codex/config.toml", '[mcp_servers.a]\ncommand = "sh"\nargs = ["~/dotfiles/guard.sh"]\n'),
        ("gemini", ".gemini/settings.json", '{ // mine\n "hooks": {"A": [{"command": "~/dotfiles/guard.sh"},]}}'),
        ("qwen", ".qwen/settings.json", hook("~/dotfiles/guard.sh")),
        ("copilot", ".copilot/hooks/mine.json", {"hooks": {"preToolUse": [{"bash": "~/dotfiles/guard.sh"}]}}),
        ("kimi", ".kimi-code/config.toml", '[[hooks]]\ncommand = "~/dotfiles/guard.sh"\n'),
        ("cursor", ".cursor/hooks.json", hook("~/dotfiles/guard.sh")),
        ("opencode", ".config/opencode/opencode.jsonc", {"mcp": {"a": {"command": ["sh", "~/dotfiles/guard.sh"]}}}),
    ],
)
def test_a_hook_brings_its_script_and_what_that_loads(home, runtime, file, content):
    script = '. "$(dirname "$0")/lib.sh"; grep -f "${0%/*}/words.txt"; ~/bin/tell.py'
    loaded = {"dotfiles/guard.sh": script, "dotfiles/lib.sh": "", "dotfiles/words.txt": "", "bin/tell.py": ""}
    home.write({file: content, **loaded, "dotfiles/zshrc": "", "bin/other.sh": ""})
    assert home.visible(home.needs(runtime)) == {file, *loaded}


def test_what_a_guard_protects_is_not_shown_because_the_guard_names_it(home):
    private = [".ssh/id_test", ".ssh/helper.sh", ".aws/credentials", ".netrc", "taxes/2030.txt", ".env"]
    named = " ".join(f"~/{name}" for name in (*private, "", ".ssh", "taxes", ".config"))
    home.write({**dict.fromkeys(private, ""), ".config/a/b": "", "guard.sh": f"block {named} taxes .netrc"})
    home.write({".claude/settings.json": hook(f"~/guard.sh {named}")})

    needs = home.needs("claude")

    assert home.visible(needs) == {".claude/settings.json", "guard.sh"}
    assert home.names(needs.unshown) == {"taxes/2030.txt"}


def test_links_and_imports_are_followed_but_not_into_private_places(home):
    wanted = {
        "dotfiles/CLAUDE.md": "See @~/notes/style.md, @~/.ssh/id_test and `@~/notes/code.md`.",
        "notes/style.md": "@more.md",
        "notes/more.md": "@style.md",
        ".agents/skills/tidy/SKILL.md": "",
    }
    home.write({**wanted, "notes/code.md": "", ".ssh/id_test": "", ".codex/auth.json": "", "diary": ""})
    home.link(".claude/CLAUDE.md", "dotfiles/CLAUDE.md")
    for name, target in {"tidy": ".agents/skills/tidy", "all": "", "keys": ".ssh", "codex": ".codex"}.items():
        home.link(f".claude/skills/{name}", target)
    home.link(".claude/skills/loop", ".claude/skills/loop")
    assert home.visible(home.needs("claude")) == set(wanted)


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_a_project_file_that_an_agent_could_write_opens_nothing(home, name):
    settings = hook("~/guard.sh") | {"apiKeyHelper": "cat ~/diary", "env": {"ANTHROPIC_BASE_URL": "https://x.test"}}
    home.write({f"app/.claude/{name}": settings, "app/CLAUDE.md": "@~/diary", "guard.sh": "", "diary": ""})

    needs = home.needs("claude")

    assert home.visible(needs) <= {f"app/.claude/{name}"} and not needs.helpers
    assert "https://x.test" not in needs.hosts
    assert home.names(needs.unshown) == {"guard.sh", "diary"}


def test_what_claude_remembered_is_shown_and_opens_nothing(home):
    memory = f".claude/projects/{''.join(c if c.isalnum() else '-' for c in str(home.project))}/memory"
    home.write({f"{memory}/MEMORY.md": "@~/diary.md", "diary.md": "", ".claude/projects/other/memory/MEMORY.md": ""})
    assert home.visible(home.needs("claude")) == {f"{memory}/MEMORY.md"}


def test_ignored_local_settings_count_and_their_helper_stays_inside(home):
    home.ignored.add("settings.local.json")
    settings = hook("~/guard.sh") | {"apiKeyHelper": "cat ~/key", "env": {"ANTHROPIC_BASE_URL": "https://x.test"}}
    home.write({"app/.claude/settings.local.json": settings, "guard.sh": "", "key": ""})
    needs = home.needs("claude")
    assert home.visible(needs) == {"app/.claude/settings.local.json", "guard.sh", "key"}
    assert (needs.hosts, needs.helpers) == (["https://x.test"], {})


@pytest.mark.parametrize(("command", "outside"), [("pass show key", True), ("~/app/key.sh", False)])
def test_a_key_helper_runs_outside_unless_it_is_the_projects(home, command, outside):
    home.write({".claude/settings.json": {"apiKeyHelper": command}})
    needs = home.needs("claude")
    assert (list(needs.helpers.values()), needs.login_files) == ([command] if outside else [], [])


def test_the_variable_that_a_key_helper_prints_is_part_of_the_login(home):
    home.write({".claude/settings.json": {"apiKeyHelper": 'echo "$GATEWAY_TOKEN"'}})
    assert passes(home.needs("claude"), "GATEWAY_TOKEN")


def test_other_projects_are_taken_out_of_claudes_account_file(home):
    projects = {str(home.project): {"hasTrustDialogAccepted": True}, "/other": {"mcpServers": {"token": "x"}}}
    home.write({".claude.json": {"userID": "me", "projects": projects}})
    shown = json.loads(home.needs("claude").stand_ins[home.root / ".claude.json"])
    assert (shown["userID"], list(shown["projects"])) == ("me", [str(home.project)])


def test_a_proxy_in_the_settings_goes_to_the_caller_and_certificates_are_shown(home):
    files = {"NODE_EXTRA_CA_CERTS": "ca.pem", "CLAUDE_CODE_CLIENT_CERT": "me.pem", "CLAUDE_CODE_CLIENT_KEY": "me.key"}
    variables = {name: f"{home.root}/{file}" for name, file in files.items()}
    home.write(dict.fromkeys(files.values(), ""))
    home.write({".claude/settings.json": {"env": {**variables, "HTTPS_PROXY": "http://proxy.test:3128"}}})

    needs = home.needs("claude")

    assert needs.proxy["https_proxy"] == "http://proxy.test:3128"
    assert json.loads(needs.stand_ins[home.root / ".claude/settings.json"]) == {"env": variables}
    assert home.visible(needs) == {".claude/settings.json", *files.values()}
    assert home.visible(home.needs("codex", CODEX_CA_CERTIFICATE=f"{home.root}/ca.pem")) == {"ca.pem"}


GOOGLE = ".config/gcloud/application_default_credentials.json"
LOGINS = {
    ".claude/.credentials.json": {},
    ".codex/auth.json": {},
    ".gemini/oauth_creds.json": {},
    GOOGLE: {},
    ".config/gcloud/credentials.db": "",
    ".azure/msal_token_cache.json": {},
}


@pytest.mark.parametrize(
    ("runtime", "env", "host", "files", "variable"),
    [
        ("claude", {}, "api.anthropic.com", [".claude/.credentials.json"], "CLAUDE_CODE_OAUTH_TOKEN"),
        ("claude", {"ANTHROPIC_API_KEY": "k"}, "api.anthropic.com", [], "ANTHROPIC_API_KEY"),
        (
            "claude",
            {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "k"},
            "bedrock-runtime.eu-west-1.amazonaws.com",
            [],
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
        (
            "claude",
            {"CLAUDE_CODE_USE_VERTEX": "true", "CLOUD_ML_REGION": "europe-west1"},
            "europe-west1-aiplatform.googleapis.com",
            [GOOGLE],
            "GOOGLE_APPLICATION_CREDENTIALS",
        ),
        (
            "claude",
            {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "ours"},
            "ours.services.ai.azure.com",
            [".azure/msal_token_cache.json"],
            "ANTHROPIC_FOUNDRY_API_KEY",
        ),
        ("codex", {}, "chatgpt.com", [".codex/auth.json"], "CODEX_API_KEY"),
        ("codex", {"CODEX_API_KEY": "k"}, "api.openai.com", [], "CODEX_API_KEY"),
        ("gemini", {"GEMINI_API_KEY": "k"}, "generativelanguage.googleapis.com", [], "GEMINI_API_KEY"),
        (
            "gemini",
            {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_CLOUD_LOCATION": "us-east4"},
            "us-east4-aiplatform.googleapis.com",
            [GOOGLE],
            "GOOGLE_APPLICATION_CREDENTIALS",
        ),
        (
            "gemini",
            {"GOOGLE_GENAI_USE_GCA": "true"},
            "cloudcode-pa.googleapis.com",
            [".gemini/oauth_creds.json"],
            "GOOGLE_CLOUD_ACCESS_TOKEN",
        ),
        ("opencode", {"OPENROUTER_API_KEY": "k"}, "openrouter.ai", [], "OPENROUTER_API_KEY"),
        ("copilot", {"GH_TOKEN": "k", "GITHUB_TOKEN": "other"}, "*.githubcopilot.com", [], "GH_TOKEN"),
        ("acp", {"OPENAI_BASE_URL": "https://x.test"}, "https://x.test", [], "OPENAI_API_KEY"),
    ],
)
def test_a_runtime_gets_the_login_that_it_is_set_to_use_and_no_other(home, runtime, env, host, files, variable):
    home.write(LOGINS)
    needs = home.needs(runtime, **env)
    assert (host in needs.hosts, home.visible(needs), list(needs.obstacles)) == (True, set(files), [])
    assert passes(needs, variable)
    assert not any(passes(needs, other) for other in ("AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "AZURE_CLIENT_SECRET"))


def test_an_aws_profile_brings_only_those_that_it_logs_in_through(home):
    config = (
        "[profile models]\nrole_arn = arn\nsource_profile = staff # mine\nregion = eu-west-1\n"
        "[profile staff]\nsso_session = work\nsso_account_id = 1\n"
        "[sso-session work]\nsso_region = eu-north-1\n"
        "[profile production]\nsso_session = other\n"
    )
    home.write({".aws/config": config, ".aws/credentials": "[default]\naws_access_key_id = production\n"})

    needs = home.needs("claude", CLAUDE_CODE_USE_BEDROCK="1", AWS_PROFILE="models")

    shown = b"".join(needs.stand_ins.values())
    assert b"[profile staff]" in shown and b"[sso-session work]" in shown and b"production" not in shown
    assert home.names(needs.login_files) == {f".aws/sso/cache/{hashlib.sha1(b'work').hexdigest()}.json"}
    assert {"portal.sso.eu-north-1.amazonaws.com", "sts.eu-west-1.amazonaws.com"} <= set(needs.hosts)
    assert "api.anthropic.com" not in needs.hosts


def test_codex_with_another_provider_gets_only_that_one(home):
    providers = "".join(
        f'[model_providers.{name}]\nbase_url = "https://{name}.test"\nenv_key = "{name.upper()}_KEY"\n' for name in "ab"
    )
    home.write({".codex/config.toml": f'profile = "p"\n[profiles.p]\nmodel_provider = "a"\n{providers}'})
    needs = home.needs("codex")
    assert (needs.hosts, needs.login, needs.login_files) == (["https://a.test"], ["A_KEY"], [])


def test_opencode_gets_the_providers_that_it_is_logged_in_to_or_configured_for(home):
    own = {"options": {"baseURL": "https://own.test/v1", "apiKey": "{env:OWN_KEY}"}}
    catalogue = {name: {"api": f"https://{name}.test", "env": [f"{name.upper()}_KEY"]} for name in ("listed", "unused")}
    home.write(
        {
            ".config/opencode/opencode.json": {"model": "listed/m", "provider": {"own": own}},
            ".local/share/opencode/auth.json": {"github-copilot": {}, "openai": {}},
            ".cache/opencode/models.json": catalogue,
        }
    )
    needs = home.needs("opencode")
    assert {"https://own.test/v1", "https://listed.test", "*.githubcopilot.com", "chatgpt.com"} <= set(needs.hosts)
    assert {"https://unused.test", "api.anthropic.com"}.isdisjoint(needs.hosts)
    assert [passes(needs, name) for name in ("OWN_KEY", "LISTED_KEY", "UNUSED_KEY")] == [True, True, False]


def test_gemini_takes_only_its_own_variables_from_the_homes_env_file(home):
    home.write({".env": "\ufeffexport GEMINI_API_KEY = 'k' # mine\r\nBANK_PIN=1\r\n"})
    assert home.needs("gemini").variables == {"GEMINI_API_KEY": "k"}
    assert home.needs("gemini", GEMINI_API_KEY="set").variables == {}
    home.write({".gemini/.env": "GEMINI_API_KEY=k\nNOTES_SERVER=1\n"})
    assert home.needs("gemini").variables == {"GEMINI_API_KEY": "k", "NOTES_SERVER": "1"}
    (home.root / ".gemini/.env").unlink()
    home.write({"app/.env": "GEMINI_API_KEY=own\nGOOGLE_GEMINI_BASE_URL=https://x.test\n"})
    needs = home.needs("gemini")
    assert (needs.variables, needs.hosts) == ({}, ["generativelanguage.googleapis.com"])


@pytest.mark.parametrize(
    ("runtime", "files", "env", "remedy", "afterwards"),
    [
        ("copilot", {}, {}, "COPILOT_GITHUB_TOKEN", {"COPILOT_GITHUB_TOKEN": "k"}),
        ("codex", {".codex/config.toml": 'cli_auth_credentials_store = "auto"'}, {}, "login", {"CODEX_API_KEY": "k"}),
        (
            "gemini",
            {".gemini/settings.json": {"security": {"auth": {"selectedType": "gemini-api-key"}}}},
            {},
            "GEMINI_API_KEY",
            {"GEMINI_API_KEY": "k"},
        ),
        ("claude", {}, {"CLAUDE_CODE_USE_BEDROCK": "1"}, "export-credentials", {"AWS_ACCESS_KEY_ID": "k"}),
        (
            "claude",
            {"app/.claude/settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}},
            {"AWS_ACCESS_KEY_ID": "k"},
            "export CLAUDE_CODE_USE_BEDROCK=1",
            {"CLAUDE_CODE_USE_BEDROCK": "1"},
        ),
    ],
)
def test_a_login_that_cannot_work_comes_with_its_remedy(home, runtime, files, env, remedy, afterwards):
    home.write(files)
    (obstacle,) = home.needs(runtime, **env).obstacles
    assert remedy in obstacle.remedy
    assert not home.needs(runtime, **env, **afterwards).obstacles


@pytest.mark.parametrize("runtime", ["claude", "codex", "gemini", "qwen", "copilot", "kimi", "cursor", "opencode"])
@pytest.mark.parametrize("content", ["{", "[]", '{"env": 3, "hooks": {"command": "\'\\u0000 ~/"}, "provider": []}'])
def test_broken_settings_are_left_for_the_runtime_to_report(home, runtime, content):
    folders = (".claude", ".codex", ".gemini", ".qwen", ".copilot", ".kimi-code", ".cursor", ".config/opencode")
    names = ("settings.json", "config.toml", "hooks.json", "opencode.json")
    home.write({f"{folder}/{name}": content for folder in folders for name in names})
    needs = home.needs(runtime)
    assert needs.hosts and needs.private and not needs.state


def test_connectors_are_off(bench):
    assert bench.call("claude", network=True)["env"]["ENABLE_CLAUDEAI_MCP_SERVERS"] == "false"
    assert "-c features.apps=false " in bench.call("codex", network=True)["line"]


def test_codex_keeps_its_own_sandbox_where_requirements_forbid_full_access(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(codex, "MANAGED", tmp_path)
    assert "-s danger-full-access " in bench.call("codex", confined=True)["line"]
    (tmp_path / "requirements.toml").write_text('allowed_sandbox_modes = ["read-only", "workspace-write"]')
    assert "-s workspace-write " in bench.call("codex", confined=True)["line"]


@pytest.mark.parametrize(
    ("error", "unreachable"),
    [
        ("Failed to authenticate. API Error: 403 the sandbox does not allow x.test:443", True),
        ("retrying (1/10): no answer, unknown", True),
        ("Reconnecting... 1/5 (stream disconnected before completion: error sending request)", True),
        ("unexpected status 401 Unauthorized: connection error", False),
        ("Your access token could not be refreshed", False),
        ("retrying (1/10): 429, rate_limit", False),
        ("Reconnecting... 1/5 (stream disconnected before completion: The server is overloaded)", False),
        ("", False),
    ],
)
def test_an_error_that_the_model_sent_is_not_taken_for_a_refused_host(error, unreachable):
    assert is_unreachable(error) == unreachable


GOOGLE_ACCOUNT = {".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}}}
OWN_PROVIDER = 'model_provider = "mine"\n[model_providers.mine]\nenv_key = "%s"\n'


@pytest.mark.parametrize(
    ("runtime", "files", "env", "words", "is_sure"),
    [
        ("claude", {".claude/.credentials.json": "hush"}, {}, "a subscription", True),
        ("claude", {".claude/.credentials.json": "hush"}, {"ANTHROPIC_API_KEY": "hush"}, "ANTHROPIC_API_KEY", True),
        ("claude", {".claude/settings.json": {"apiKeyHelper": "echo hush"}}, {}, "apiKeyHelper", True),
        ("claude", {".claude.json": {"primaryApiKey": "hush"}}, {}, "Console", True),
        ("claude", {}, {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_API_KEY": "hush"}, "BEDROCK", True),
        ("codex", {".codex/auth.json": {"tokens": {"access_token": "hush"}}}, {}, "ChatGPT", True),
        ("codex", {".codex/auth.json": {"OPENAI_API_KEY": "hush"}}, {}, "a key, in", True),
        ("codex", {".codex/config.toml": OWN_PROVIDER % "MINE"}, {"MINE": "hush"}, "in MINE", True),
        ("codex", {".codex/config.toml": OWN_PROVIDER % "hush"}, {}, "not set", False),
        ("codex:local", {}, {}, "local model", True),
        ("gemini", {".env": "GEMINI_API_KEY=hush"}, {}, "GEMINI_API_KEY", True),
        ("gemini", GOOGLE_ACCOUNT, {}, "no longer serves", False),
        ("gemini", GOOGLE_ACCOUNT, {"GOOGLE_CLOUD_PROJECT": "ours"}, "Code Assist", True),
        ("opencode", {".local/share/opencode/auth.json": {"groq": {"key": "hush"}}}, {}, "groq", True),
        ("copilot", {}, {"GH_TOKEN": "hush"}, "GH_TOKEN", True),
        ("qwen", {}, {"OPENAI_API_KEY": "hush"}, "OPENAI_API_KEY", True),
        ("kimi", {".kimi-code/credentials/a.json": "hush"}, {}, "Kimi account", True),
        ("cursor", {}, {"CURSOR_API_KEY": "hush"}, "CURSOR_API_KEY", True),
        *(
            (runtime, {}, {}, "none was found", False)
            for runtime in ("claude", "codex", "copilot", "cursor", "gemini", "kimi", "opencode", "qwen")
        ),
    ],
)
def test_the_kind_of_login_is_told_without_its_secret(home, runtime, files, env, words, is_sure):
    home.write(files)
    (login,) = home.needs(runtime, **env).found_logins
    assert words in login.kind and "hush" not in str(login)
    assert (login.remedy is None) == is_sure
