"""How Copilot CLI, Cursor and Kimi Code are set up."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..needs import Checkout, Login, Needs, Obstacle, base_urls, combined
from .files import entries, home_folder, home_of, named_urls, named_variables, read_settings
from .logins import key_in, not_found, stored_in, using
from .rules import Rules

# In the order in which Copilot tries them.
_COPILOT_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")


def copilot_needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    folder = home_folder(env, "COPILOT_HOME", ".copilot")
    rules = Rules(env, checkout)
    rules.add(folder, "*.md", "settings.json", "*-config.json", "agents", "hooks", "instructions", "*plugins", "skills")
    rules.add(home_of(env), ".agents/skills", ".claude/skills")
    files = [folder / name for name in ("config.json", "settings.json", "mcp-config.json", "lsp-config.json")]
    rules.add_settings([read_settings(path) for path in (*files, *folder.glob("hooks/*.json"))], folder)
    own = Needs(
        hosts=["*.githubcopilot.com", "api.github.com", *base_urls(env, "COPILOT")],
        login=["COPILOT_*"],
        private=[folder],
        sessions=[folder / "session-state"],
        copies=[folder / "config.json"],
    )
    return combined(own, rules.needs(), _copilot_login(env, read_settings(folder / "config.json")))


def _copilot_login(env: Mapping[str, str], config: Mapping[str, object]) -> Needs:
    if env.get("COPILOT_PROVIDER_BASE_URL"):
        return using(Login("that of the provider at COPILOT_PROVIDER_BASE_URL"))
    if token := next(filter(env.get, _COPILOT_TOKENS), None):
        return Needs(login=[token], found_logins=[Login(f"a GitHub token in {token}")])
    if any(re.fullmatch("copilot_?tokens", key, re.IGNORECASE) for key in config):
        return using(Login("a GitHub account, in its config.json"))
    problem = "it has no login but in a keyring or in gh, and the sandbox hides both"
    obstacle = Obstacle(problem, 'export COPILOT_GITHUB_TOKEN="$(gh auth token)"')
    return Needs(obstacles=[obstacle], found_logins=[not_found("run `copilot login`, or set COPILOT_GITHUB_TOKEN")])


def cursor_needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    folder = home_folder(env, "CURSOR_CONFIG_DIR", ".cursor")
    config = home_folder(env, "XDG_CONFIG_HOME", ".config") / "cursor"
    rules = Rules(env, checkout)
    rules.add(folder, "agents", "commands", "hooks", "hooks.json", "mcp.json", "rules", "skills")
    rules.add_settings([read_settings(folder / name) for name in ("hooks.json", "mcp.json")], folder)
    own = Needs(
        hosts=["*.cursor.sh"],
        login=["CURSOR_*"],
        private=[folder, config],
        login_files=[config / "auth.json"],
        copies=[folder / "cli-config.json", config / "cli-config.json"],
    )
    found = key_in(env, ["CURSOR_API_KEY"]) or stored_in(config / "auth.json", "a Cursor account")
    return combined(own, rules.needs(), using(found or not_found("run `cursor-agent login`, or set CURSOR_API_KEY")))


def kimi_needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    folder = home_folder(env, "KIMI_CODE_HOME", ".kimi-code")
    settings = read_settings(folder / "config.toml")
    rules = Rules(env, checkout)
    rules.add(folder, "*.md", "agents", "bin", "config.toml", "hooks", "mcp.json", "plugins", "skills")
    rules.add(home_of(env) / ".agents", "*.md", "skills")
    rules.add_settings([settings, read_settings(folder / "mcp.json")], folder)
    rules.add_settings({"paths": [value for _, value in entries(settings.get("extra_skill_dirs"))]}, folder)
    vendor = ["api.kimi.com", "auth.kimi.com", "api.moonshot.ai", "api.moonshot.cn"]
    own = Needs(
        hosts=[*vendor, *named_urls(settings, env), *base_urls(env, "KIMI")],
        login=["KIMI_*", "MOONSHOT_API_KEY", *named_variables(settings.get("providers"))],
        private=[folder],
        sessions=[folder / "sessions"],
        login_files=sorted(folder.glob("credentials/*.json")),
        copies=[folder / "device_id"],
    )
    return combined(own, rules.needs(), using(_kimi_login(env, own, settings)))


def _kimi_login(env: Mapping[str, str], own: Needs, settings: Mapping[str, object]) -> Login:
    if key := key_in(env, ["KIMI_MODEL_API_KEY"]):
        return key
    if own.login_files:
        return Login("a Kimi account")
    return Login("that of a provider in its settings") if settings.get("providers") else not_found("run `kimi login`")
