"""How Gemini CLI is set up, and Qwen Code, which began as a copy of it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

from ..needs import Checkout, Login, Needs, Obstacle, base_urls, combined
from ..values import Json, text
from . import clouds
from .files import (
    entries,
    home_folder,
    home_of,
    is_on,
    named_urls,
    named_variables,
    read_settings,
    read_variables,
    table,
    variables_in,
)
from .logins import key_in, not_found, stored_in, using
from .network import is_proxy_variable, network_needs
from .rules import Rules

_RULES = ("*.md", "agents", "commands", "extensions", "hooks", "policies", "rules", "settings.json", "skills")
_COPIES = ("google_accounts.json", "installation_id", "trusted_hooks.json", "trustedFolders.json")
_GEMINI_VARIABLES = r"GEMINI_\w+|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|(CLOUD|GEMINI|GENAI|VERTEX)_\w+)"
_NETWORK_VARIABLES = r"NODE_EXTRA_CA_CERTS|(?i:(https?|no)_proxy)"
_QWEN_HOSTS = ("dashscope.aliyuncs.com", "*.dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com")


def gemini_needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    folder = home_folder(env, "GEMINI_CLI_HOME", "") / ".gemini"
    settings = read_settings(folder / "settings.json")
    from_file = _users_variables(folder, checkout, _GEMINI_VARIABLES)
    keys = {name: value for name, value in _project_variables(folder, checkout).items() if name.endswith("_API_KEY")}
    own = Needs(side_hosts=["play.googleapis.com"], sessions=[folder / "tmp", folder / "history"])
    login = _gemini_login({**from_file, **keys, **env}, folder, settings)
    return combined(own, login, _shared(env, checkout, folder, settings, from_file))


def _gemini_login(env: Mapping[str, str], folder: Path, settings: Json) -> Needs:
    kind = text(table(settings, "security", "auth").get("selectedType")) or _kind_from(env)
    gateway = Needs(hosts=list(base_urls(env, "GOOGLE|GEMINI")), login=["GEMINI_CLI_CUSTOM_HEADERS"])
    if kind == "vertex-ai":
        regions = [env.get("GOOGLE_CLOUD_LOCATION") or "us-central1"]
        vertex = clouds.google(env, regions, needs_identity=not env.get("GOOGLE_API_KEY"))
        return combined(gateway, vertex, Needs(login=["GOOGLE_API_KEY"]), using(Login("Vertex AI")))
    if kind == "oauth-personal":
        hosts = [f"{name}.googleapis.com" for name in ("cloudcode-pa", "oauth2", "www")]
        account = Needs(hosts=hosts, login=["GOOGLE_CLOUD_ACCESS_TOKEN"], login_files=[folder / "oauth_creds.json"])
        return combined(gateway, account, using(_google_account(env)))
    if kind in ("compute-default-credentials", "cloud-shell"):
        assist = Needs(hosts=["cloudcode-pa.googleapis.com"], found_logins=[Login("Google's default credentials")])
        return combined(assist, clouds.google_identity(env))
    key = Needs(hosts=["generativelanguage.googleapis.com"], login=["GEMINI_API_KEY", "GOOGLE_API_KEY"])
    if kind != "gemini-api-key" or env.get("GEMINI_API_KEY"):
        found = key_in(env, key.login) or not_found("run `gemini` once and log in, or set GEMINI_API_KEY")
        return combined(gateway, key, using(found))
    # Where there is no keyring, a key that was typed in is kept in this file.
    if (typed := folder / "gemini-credentials.json").is_file():
        return combined(gateway, key, Needs(copies=[typed]), using(Login(f"a key, in {typed}")))
    obstacle = Obstacle("it has no key but in a keyring, which the sandbox hides", "export GEMINI_API_KEY=KEY")
    return combined(gateway, key, Needs(obstacles=[obstacle]), using(not_found("set GEMINI_API_KEY")))


def _google_account(env: Mapping[str, str]) -> Login:
    """A licence for Code Assist belongs to a project in Google Cloud."""
    if env.get("GOOGLE_CLOUD_PROJECT") or env.get("GOOGLE_CLOUD_PROJECT_ID"):
        return Login("a Google account, for Code Assist")
    remedy = "with a Code Assist licence, set GOOGLE_CLOUD_PROJECT; otherwise use a paid key or another agent"
    return Login("a Google account, but Gemini CLI no longer serves free, Pro or Ultra ones", remedy)


def _kind_from(env: Mapping[str, str]) -> str:
    if is_on(env, "GOOGLE_GENAI_USE_GCA"):
        return "oauth-personal"
    return "vertex-ai" if is_on(env, "GOOGLE_GENAI_USE_VERTEXAI") else ""


def qwen_needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    folder = home_folder(env, "QWEN_HOME", ".qwen")
    settings = read_settings(folder / "settings.json")
    models = [settings.get("modelProviders"), table(settings, "security", "auth")]
    kind = text(table(settings, "security", "auth").get("selectedType"))
    vendor = {"anthropic": "ANTHROPIC", "gemini": "GEMINI", "vertex-ai": "GOOGLE"}.get(kind, "OPENAI")
    keys = [f"{vendor}_API_KEY", "DASHSCOPE_API_KEY", *named_variables(models)]
    names = "|".join([rf"(QWEN|{vendor})_\w+", *keys])
    from_file = variables_in(settings) | _users_variables(folder, checkout, names)
    variables = {**from_file, **env}
    own = Needs(
        hosts=[*_QWEN_HOSTS, *named_urls(models, variables), *base_urls(variables, f"QWEN|{vendor}")],
        side_hosts=["*.rum.aliyuncs.com"],
        login=["QWEN_*", *keys],
        sessions=[folder / "projects", folder / "tmp"],
    )
    found = key_in(variables, keys)
    if kind == "qwen-oauth":
        own = combined(own, Needs(hosts=["chat.qwen.ai", "portal.qwen.ai"], login_files=[folder / "oauth_creds.json"]))
        found = stored_in(folder / "oauth_creds.json", "a Qwen account")
    elif not found and table(settings, "security", "auth").get("apiKey"):
        found = Login("a key in its settings")
    login = using(found or not_found("run `qwen` once and log in"))
    return combined(own, login, _shared(env, checkout, folder, settings, from_file))


def _shared(
    env: Mapping[str, str], checkout: Checkout | None, folder: Path, settings: Json, from_file: Mapping[str, str]
) -> Needs:
    rules = Rules(env, checkout)
    rules.add(folder, *_RULES)
    rules.add(home_of(env) / ".agents", "skills")
    rules.add_settings(settings, folder)
    for record in folder.glob("extensions/*/.*-extension-install.json"):
        if (install := read_settings(record)).get("type") == "link":
            rules.add_settings({"paths": install.get("source")}, folder)
    if checkout:
        rules.mention_settings(read_settings(checkout.folder / folder.name / "settings.json"))
    # The environment overrides the file.
    unset = {name: value for name, value in from_file.items() if name not in env}
    passed = {name: value for name, value in unset.items() if not is_proxy_variable(name)}
    own = Needs(private=[folder], copies=[folder / name for name in _COPIES], variables=passed)
    if proxy := text(settings.get("proxy")):
        unset["HTTPS_PROXY"] = unset["HTTP_PROXY"] = proxy
        without = {key: value for key, value in settings.items() if key != "proxy"}
        own = own._replace(stand_ins={folder / "settings.json": json.dumps(without).encode()})
    telemetry = Needs(side_hosts=[value for key, value in entries(settings.get("telemetry")) if key == "otlpEndpoint"])
    return combined(own, telemetry, rules.needs(), network_needs(env, unset))


def _users_variables(folder: Path, checkout: Checkout | None, names: str) -> dict[str, str]:
    """The runtime's own variables in the nearest `.env` above the project, which may hold other secrets too."""
    above = checkout.root.parents if checkout else ()
    found = _first_env_file([*above, folder.parent], folder.name)
    overridden = _project_variables(folder, checkout)
    # All that is in its own folder's file is meant for it.
    is_own = found == read_variables(folder / ".env")
    wanted = re.compile(r"\w+" if is_own else f"{names}|{_NETWORK_VARIABLES}")
    return {name: value for name, value in found.items() if wanted.fullmatch(name) and name not in overridden}


def _project_variables(folder: Path, checkout: Checkout | None) -> dict[str, str]:
    """What the runtime finds by itself in the working tree. An agent may have written it, so it opens nothing."""
    if checkout is None:
        return {}
    depth = len(checkout.folder.relative_to(checkout.root).parts)
    return _first_env_file([checkout.workplace, *checkout.workplace.parents[:depth]], folder.name)


def _first_env_file(folders: list[Path], own_folder: str) -> dict[str, str]:
    files = (folder / name for folder in folders for name in (f"{own_folder}/.env", ".env"))
    return next((read_variables(path) for path in files if path.is_file()), {})
