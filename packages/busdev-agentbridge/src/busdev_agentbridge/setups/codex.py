"""How Codex is set up."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ..needs import Checkout, Login, Needs, Obstacle, base_urls, combined
from ..values import Json, text
from . import clouds
from .files import entries, home_folder, home_of, named_urls, named_variables, read_settings, read_variables, table
from .logins import key_in, not_found, stored_in, using
from .network import is_proxy_variable, network_needs
from .rules import Rules

MANAGED = Path("/etc/codex")
_RULES = ("*.md", "*config.toml", "agents", "hooks", "hooks.json", "packages", "plugins", "prompts", "rules")
# Ollama and LM Studio.
_LOCAL_MODELS = ("localhost:11434", "localhost:1234")
_VENDOR = ("api.openai.com", "chatgpt.com", "auth.openai.com")
_SIDE_HOSTS = ("*.chatgpt.com", "*.oaiusercontent.com", "github.com", "api.github.com", *_VENDOR)
_LOCAL = Login("a local model, which needs none")
_LOG_IN_TO_FILE = "codex -c cli_auth_credentials_store=file login"


def home(env: Mapping[str, str]) -> Path:
    return home_folder(env, "CODEX_HOME", ".codex")


def config(env: Mapping[str, str]) -> Json:
    """The settings that no agent can write, with the chosen profile laid over them."""
    merged: Json = {}
    for path in (MANAGED / "config.toml", home(env) / "config.toml", MANAGED / "managed_config.toml"):
        layer = read_settings(path)
        merged |= {**layer, "model_providers": table(merged, "model_providers") | table(layer, "model_providers")}
    return merged | table(merged, "profiles", text(merged.get("profile")))


def allows_full_access() -> bool:
    """Tell whether the administrator lets Codex run without its own sandbox."""
    allowed = read_settings(MANAGED / "requirements.toml").get("allowed_sandbox_modes")
    return not isinstance(allowed, list) or "danger-full-access" in allowed


def uses_keyring(env: Mapping[str, str]) -> bool:
    return config(env).get("cli_auth_credentials_store") in ("keyring", "auto")


def needs(env: Mapping[str, str], checkout: Checkout | None, *, local: bool) -> Needs:
    folder = home(env)
    settings = config(env)
    rules = Rules(env, checkout)
    rules.add(folder, *_RULES)
    # Not their folder, into which it unpacks its own.
    rules.add(folder / "skills", "[!.]*")
    rules.add(home_of(env) / ".agents", "plugins", "skills")
    rules.add_settings([settings, read_settings(folder / "hooks.json")], folder)
    if checkout:
        rules.mention_settings(
            [read_settings(checkout.root / ".codex" / name) for name in ("config.toml", "hooks.json")]
        )
    # Codex takes none of its own variables from there.
    from_file = {name: value for name, value in read_variables(folder / ".env").items() if "CODEX_" not in name}
    variables = {**env, **from_file}
    provider = table(settings, "model_providers", text(settings.get("model_provider")))
    if command := table(provider, "auth"):
        rules.add_login_command(" ".join(value for _, value in entries(command)))
    if local:
        login = Needs(hosts=[*_LOCAL_MODELS, *base_urls(env, "CODEX")], found_logins=[_LOCAL])
    else:
        login = _login(variables, folder, settings, provider)
    own = Needs(
        side_hosts=[*_SIDE_HOSTS, *named_urls(settings.get("otel"), env)],
        private=[folder],
        sessions=[folder / "sessions"],
        copies=[folder / "installation_id", folder / "models_cache.json"],
        variables={name: value for name, value in from_file.items() if not is_proxy_variable(name)},
        login=list(from_file),
        obstacles=_nesting_obstacles(),
    )
    return combined(own, rules.needs(), login, network_needs(env, from_file, "CODEX_CA_CERTIFICATE"))


def _login(env: Mapping[str, str], folder: Path, settings: Json, provider: Json) -> Needs:
    name = text(settings.get("model_provider")) or "openai"
    variables = [*named_variables(provider), *(value for _, value in entries(provider.get("env_http_headers")))]
    custom = Needs(hosts=list(named_urls(provider, env)), login=variables)
    if name in ("ollama", "lmstudio"):
        return combined(custom, Needs(hosts=[*_LOCAL_MODELS, *base_urls(env, "CODEX")]), using(_LOCAL))
    if name == "amazon-bedrock":
        chosen = {f"AWS_{key.upper()}": text(value) for key, value in table(provider, "aws").items()}
        return combined(custom, clouds.aws({**env, **chosen}), using(Login("Amazon Bedrock")))
    if name != "openai" and not provider.get("requires_openai_auth"):
        return combined(custom, using(_provider_login(env, name, provider)))
    urls = [text(settings.get(key)) for key in ("openai_base_url", "chatgpt_base_url") if settings.get(key)]
    vendor = Needs(
        hosts=[*_VENDOR, *urls, *base_urls(env, "OPENAI|CODEX")],
        login=["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_REFRESH_TOKEN_URL_OVERRIDE", "OPENAI_API_KEY"],
    )
    if key := key_in(env, ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")):
        return combined(custom, vendor, using(key))
    if uses_keyring(env) and not (folder / "auth.json").is_file():
        obstacle = Obstacle("its login is in a keyring, which the sandbox hides", _LOG_IN_TO_FILE)
        return combined(custom, vendor, Needs(obstacles=[obstacle]), using(Login("one in a keyring")))
    file = folder / "auth.json"
    kind = "a ChatGPT account" if read_settings(file).get("tokens") else "a key"
    stored = stored_in(file, kind) or not_found("run `codex login`, or set CODEX_API_KEY")
    return combined(custom, vendor, Needs(login_files=[file]), using(stored))


def _provider_login(env: Mapping[str, str], name: str, provider: Json) -> Login:
    if not provider.get("env_key"):
        return Login(f"that of the provider {name}")
    # The setting is not quoted, because people put the key itself there by mistake.
    remedy = f"set the variable that `env_key` names for the provider {name}"
    return key_in(env, [text(provider["env_key"])]) or Login("the provider's key is not set", remedy)


def _nesting_obstacles() -> list[Obstacle]:
    if allows_full_access() or os.geteuid():
        return []
    problem = f"{MANAGED}/requirements.toml makes it use its own sandbox, which for root cannot start inside another"
    return [Obstacle(problem, "bus-dev set sandbox off")]
