"""How Claude Code is set up."""

from __future__ import annotations

import json
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from ..needs import HELPER_OUTPUT, Checkout, Login, Needs, Obstacle, base_urls, combined
from ..values import Json, text
from . import clouds
from .files import entries, home_folder, is_on, named_variables, path_of, read_settings, read_text, table, variables_in
from .logins import key_in, not_found, stored_in, using
from .network import is_proxy_variable, network_needs
from .rules import Rules, named_paths

MANAGED = Path("/etc/claude-code")
_RULES = (
    "*.md",
    "agents",
    "commands",
    "hooks",
    "local",
    "output-styles",
    "plugins",
    "rules",
    "scripts",
    "settings.json",
    "settings.local.json",
    "skills",
)
# What its vendor sent last time of an organisation's rules.
_CACHED_RULES = ("policy-limits.json", "remote-settings.json", "remote-settings-consent.json")
_VENDOR = ("api.anthropic.com", "platform.claude.com")
_SIDE_HOSTS = (
    "*.datadoghq.com",
    "browser-intake-us5-datadoghq.com",
    "downloads.claude.ai",
    "mcp-proxy.anthropic.com",
    *_VENDOR,
)
# In the order in which Claude tries them.
_KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_CLOUDS = tuple(f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "MANTLE", "ANTHROPIC_AWS", "VERTEX", "FOUNDRY"))
# The settings whose command prints a login.
_HELPERS = ("apiKeyHelper", "awsCredentialExport")


def needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    home = home_folder(env, "CLAUDE_CONFIG_DIR", ".claude")
    rules = Rules(env, checkout)
    rules.add(home, *_RULES)
    folders = list(dict.fromkeys((checkout.root, checkout.folder))) if checkout else []
    local = [folder / ".claude/settings.local.json" for folder in folders]
    believed = [path for path in local if checkout and path.is_file() and checkout.ignores(path)]
    managed = [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/*.json"))]
    # Each overrides those before it, and all override the environment.
    files = {path: read_settings(path) for path in (home / "settings.json", *believed, *managed)}
    from_settings = {name: value for each in files.values() for name, value in variables_in(each).items()}
    variables = {**env, **from_settings}

    parts = [_for_sandbox(path, each, variables, rules, local=path in believed) for path, each in files.items()]
    for path, each in files.items():
        rules.add_settings(each, path.parent)
    _add_plugin_folders(rules, home, list(files.values()), env)
    parts.append(_account_file(env, folders, rules))
    helpers = {name for each in files.values() for name in _HELPERS if each.get(name)}
    parts.append(_login(variables, home, helpers))
    parts.append(network_needs(env, from_settings, "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"))
    for folder in folders:
        parts.append(_project(folder, believed, variables, rules))
        # Claude writes its memory itself, so no link or import in it is followed.
        memory = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / "memory"
        if memory.is_dir() and not (memory.is_symlink() or memory.parent.is_symlink()):
            parts.append(Needs(settings=[memory]))
    own = Needs(
        # In a worktree too, Claude obeys the local settings of the user's checkout.
        settings=[path for path in local if path in believed or (path.is_file() and path.resolve() == path)],
        side_hosts=_SIDE_HOSTS,
        login=["CLAUDE_CODE_CLIENT_*", "ANTHROPIC_CUSTOM_HEADERS"],
        private=[home],
        sessions=[home / "projects"],
        copies=[home / name for name in _CACHED_RULES],
    )
    return combined(own, rules.needs(), *parts)


def _for_sandbox(path: Path, settings: Json, env: Mapping[str, str], rules: Rules, *, local: bool) -> Needs:
    """The file without its proxy, which would override the sandbox's, and with the helpers that are run outside."""
    changed = dict(settings)
    if "env" in settings:
        changed["env"] = {name: value for name, value in table(settings, "env").items() if not is_proxy_variable(name)}
    helpers = {}
    for name in _HELPERS:
        if not (command := text(settings.get(name))):
            continue
        # What belongs to the project may be an agent's work, so it runs inside.
        if local or "CLAUDE_PROJECT_DIR" in command or any(map(rules.is_in_project, named_paths(command, env))):
            rules.add_login_command(command)
        else:
            printed = HELPER_OUTPUT / name
            helpers[printed] = command
            changed[name] = shlex.join(["cat", str(printed)])
    stand_ins = {} if changed == settings else {path: json.dumps(changed).encode()}
    # Where there is no sandbox, Claude runs its helpers itself.
    login = list(named_variables([settings.get(name) for name in _HELPERS]))
    return Needs(stand_ins=stand_ins, helpers=helpers, login=login)


def _add_plugin_folders(rules: Rules, home: Path, files: list[Json], env: Mapping[str, str]) -> None:
    """A marketplace can be a folder anywhere, and its plugins bring hooks."""
    rules.add_settings(read_settings(home / "plugins/known_marketplaces.json"), home)
    sources = entries([each.get("extraKnownMarketplaces") for each in files])
    rules.add_settings({"paths": [value for key, value in sources if key == "path"]}, path_of("~", env))


def _account_file(env: Mapping[str, str], folders: list[Path], rules: Rules) -> Needs:
    """`.claude.json`, without what it records of other projects."""
    path = _account_path(env)
    if not (account := read_settings(path)):
        return Needs()
    # Trust in a folder covers the folders in it.
    names = {str(each) for folder in folders for each in (folder, *folder.parents)}
    account["projects"] = {name: value for name, value in table(account, "projects").items() if name in names}
    for owner in (account, *account["projects"].values()):
        rules.add_settings(table(owner, "mcpServers"), path.parent)
    return Needs(stand_ins={path: json.dumps(account).encode()})


def _login(env: Mapping[str, str], home: Path, helpers: set[str]) -> Needs:
    urls = list(base_urls(env, "ANTHROPIC"))
    if cloud := _cloud(env, helpers):
        chosen = Login(f"a cloud's, as {next(name for name in _CLOUDS if is_on(env, name))} asks")
        return combined(cloud, Needs(hosts=urls, login=["ANTHROPIC_AUTH_TOKEN"]), using(chosen))
    login = ["ANTHROPIC_*", "CLAUDE_CODE_OAUTH_*", "CLAUDE_CODE_API_KEY_*"]
    helper = Login("a key from apiKeyHelper") if "apiKeyHelper" in helpers else None
    if key := key_in(env, _KEYS[:-1]) or helper or key_in(env, _KEYS[-1:]):
        return Needs(hosts=urls if env.get("ANTHROPIC_BASE_URL") else _VENDOR, login=login, found_logins=[key])
    subscription = Needs(hosts=[*_VENDOR, *urls], login=login, login_files=[home / ".credentials.json"])
    profile = _console_profile(env)
    return combined(subscription, profile, using(_stored_login(env, home, profile)))


def _stored_login(env: Mapping[str, str], home: Path, profile: Needs) -> Login:
    account = read_settings(_account_path(env))
    if account.get("primaryApiKey") or profile.login_files:
        return Login("a Console account")
    if subscription := stored_in(home / ".credentials.json", "a subscription"):
        return subscription
    if sys.platform == "darwin" and account.get("oauthAccount"):
        return Login("an account, in the Keychain")
    return not_found("run `claude` once and log in, or set ANTHROPIC_API_KEY")


def _account_path(env: Mapping[str, str]) -> Path:
    return home_folder(env, "CLAUDE_CONFIG_DIR", "") / ".claude.json"


def _console_profile(env: Mapping[str, str]) -> Needs:
    """The active profile in the folder that Anthropic's SDKs share."""
    folder = Path(env.get("ANTHROPIC_CONFIG_DIR") or home_folder(env, "XDG_CONFIG_HOME", ".config") / "anthropic")
    name = env.get("ANTHROPIC_PROFILE") or read_text(folder / "active_config").strip() or "default"
    files = [
        folder / "active_config",
        folder / f"configs/{name}.json",
        Path(env.get("ANTHROPIC_IDENTITY_TOKEN_FILE", "")),
    ]
    token = folder / f"credentials/{name}.json"
    return Needs(settings=[path for path in files if path.is_file()], login_files=[token] if token.is_file() else [])


def _cloud(env: Mapping[str, str], helpers: set[str]) -> Needs | None:
    chosen = next((name.removeprefix("CLAUDE_CODE_USE_") for name in _CLOUDS if is_on(env, name)), None)
    if chosen is None:
        return None
    needs_identity = not is_on(env, f"CLAUDE_CODE_SKIP_{chosen}_AUTH")
    if chosen == "VERTEX":
        regions = [value for name, value in env.items() if name.startswith("VERTEX_REGION_")]
        return clouds.google(env, [env.get("CLOUD_ML_REGION") or "us-east5", *regions], needs_identity=needs_identity)
    if chosen == "FOUNDRY":
        resource = env.get("ANTHROPIC_FOUNDRY_RESOURCE")
        service = Needs(hosts=[f"{resource}.services.ai.azure.com"] if resource else [], login=["ANTHROPIC_FOUNDRY_*"])
        has_key = bool(env.get("ANTHROPIC_FOUNDRY_API_KEY") or env.get("ANTHROPIC_FOUNDRY_AUTH_TOKEN"))
        return combined(service, clouds.azure_identity(env)) if needs_identity and not has_key else service
    has_key = "awsCredentialExport" in helpers or bool(env.get("ANTHROPIC_AWS_API_KEY"))
    return combined(clouds.aws(env, needs_identity=needs_identity and not has_key), Needs(login=["ANTHROPIC_AWS_*"]))


def _project(folder: Path, believed: list[Path], env: Mapping[str, str], rules: Rules) -> Needs:
    """An agent may have written these files, so what they ask for is reported, and not given."""
    for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"):
        rules.mention_imports(folder / name)
    obstacles = []
    for path in (folder / ".claude/settings.json", folder / ".claude/settings.local.json"):
        if path in believed:
            continue
        settings = read_settings(path)
        rules.mention_settings(settings)
        variables = variables_in(settings)
        for name in _CLOUDS:
            if is_on(variables, name) and not is_on(env, name):
                problem = f"only {path} sets {name}, and an agent could have written that file"
                obstacles.append(Obstacle(problem, f"export {name}=1"))
        for name in variables:
            if name.upper() == "HTTPS_PROXY":
                problem = f"{name} in {path} would override the sandbox's proxy; take it out of that file"
                obstacles.append(Obstacle(problem, "export HTTPS_PROXY=URL"))
    return Needs(obstacles=obstacles)
