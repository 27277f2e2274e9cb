"""How OpenCode is set up."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from ..needs import Checkout, Login, Needs, combined
from ..values import Json, text
from . import clouds
from .files import entries, home_folder, home_of, named_urls, named_variables, path_of, read_settings, table
from .logins import using
from .rules import Rules

_SETTINGS = ("config.json", "opencode.json", "opencode.jsonc")
# Not their folder, in which it writes at each start.
_RULES = ("*.md", *_SETTINGS, "agent*", "command*", "mode*", "plugin*", "skill*", "tool*")
# The variable whose key turns a provider on, and the provider's hosts. OpenCode's own catalogue has the others.
_PROVIDERS = {
    "anthropic": ("ANTHROPIC_API_KEY", "api.anthropic.com"),
    "cerebras": ("CEREBRAS_API_KEY", "api.cerebras.ai"),
    "deepseek": ("DEEPSEEK_API_KEY", "api.deepseek.com"),
    "google": ("GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY", "generativelanguage.googleapis.com"),
    "groq": ("GROQ_API_KEY", "api.groq.com"),
    "mistral": ("MISTRAL_API_KEY", "api.mistral.ai"),
    "moonshotai": ("MOONSHOT_API_KEY", "api.moonshot.ai"),
    "openai": ("OPENAI_API_KEY", "api.openai.com chatgpt.com auth.openai.com"),
    "opencode": ("OPENCODE_API_KEY", "opencode.ai"),
    "openrouter": ("OPENROUTER_API_KEY", "openrouter.ai"),
    "togetherai": ("TOGETHER_API_KEY", "api.together.xyz"),
    "xai": ("XAI_API_KEY", "api.x.ai"),
}


def _data_folder(env: Mapping[str, str]) -> Path:
    return home_folder(env, "XDG_DATA_HOME", ".local/share") / "opencode"


def needs(env: Mapping[str, str], checkout: Checkout | None) -> Needs:
    folder = home_folder(env, "XDG_CONFIG_HOME", ".config") / "opencode"
    data = _data_folder(env)
    state = home_folder(env, "XDG_STATE_HOME", ".local/state") / "opencode"
    rules = Rules(env, checkout)
    files = [folder / name for name in _SETTINGS]
    rules.add(folder, *_RULES)
    rules.add(home_of(env), ".agents/skills", ".claude/CLAUDE.md", ".claude/skills")
    if (named := Path(env.get("OPENCODE_CONFIG", ""))).is_absolute() and not rules.is_in_project(named):
        files.append(named)
        rules.add_settings({"paths": str(named)}, folder)
    settings = [read_settings(path) for path in files]
    rules.add_settings(settings, folder)
    for _, value in entries(settings):
        for name in re.findall(r"\{file:([^}]+)\}", value):
            rules.add_login_file(path_of(name, env, folder))
    own = Needs(
        hosts=["opencode.ai", "models.opencode.ai", "models.dev"],
        ecosystems=["node"],
        login=["OPENCODE_*"],
        private=[data, state],
        sessions=[data / "sessions", data / "snapshot", data / "storage"],
        login_files=[data / "auth.json"],
        copies=[state / "model.json"],
        variables={"OPENCODE_DB": str(data / "sessions/opencode.db")},
    )
    names = _providers_in_use(settings, env)
    providers = [_provider(name, settings, env) for name in names]
    login = Login(f"the one it has for {' or '.join(names)}")
    if not names:
        login = Login("none was found, so it has only models that need none", "run `opencode auth login`")
    return combined(own, rules.needs(), *providers, using(login))


def _providers_in_use(settings: list[Json], env: Mapping[str, str]) -> list[str]:
    names = [name for name, (variables, _) in _PROVIDERS.items() if any(map(env.get, variables.split()))]
    names += read_settings(_data_folder(env) / "auth.json")
    enabled = []
    disabled = []
    for each in settings:
        names += table(each, "provider")
        names += [value.partition("/")[0] for key, value in entries(each) if key in ("model", "small_model")]
        enabled += [name for _, name in entries(each.get("enabled_providers"))]
        disabled += [name for _, name in entries(each.get("disabled_providers"))]
    return [name for name in dict.fromkeys(enabled or names) if name not in disabled]


def _provider(name: str, settings: list[Json], env: Mapping[str, str]) -> Needs:
    sections = [table(each, "provider", name) for each in settings]
    options = {key: value for section in sections for key, value in table(section, "options").items()}
    custom = Needs(hosts=list(named_urls(sections, env)), login=list(named_variables(sections)))
    if name in _PROVIDERS:
        variables, hosts = _PROVIDERS[name]
        gateway = env.get(f"{name.upper()}_BASE_URL", "")
        return combined(custom, Needs(hosts=f"{hosts} {gateway}".split(), login=variables.split()))
    if name == "github-copilot":
        return combined(custom, Needs(hosts=["*.githubcopilot.com", "api.github.com"], login=["GITHUB_TOKEN"]))
    if name == "amazon-bedrock":
        chosen = {f"AWS_{key.upper()}": text(options[key]) for key in ("profile", "region") if key in options}
        has_key = "apiKey" in options or name in read_settings(_data_folder(env) / "auth.json")
        cloud = clouds.aws({**env, **chosen}, needs_identity=not has_key)
    elif name.startswith("google-vertex"):
        regions = [text(options.get("location")), env.get("GOOGLE_CLOUD_LOCATION"), env.get("VERTEX_LOCATION")]
        cloud = clouds.google(env, [*filter(None, regions), "us-central1"])
    elif name == "azure":
        resource = text(options.get("resourceName")) or env.get("AZURE_RESOURCE_NAME")
        cloud = Needs(hosts=[f"{resource}.openai.azure.com"] if resource else [], login=["AZURE_API_KEY"])
    elif custom.hosts:
        return custom
    else:
        listed = table(read_settings(home_folder(env, "XDG_CACHE_HOME", ".cache") / "opencode/models.json"), name)
        cloud = Needs(hosts=list(named_urls(listed, env)), login=[value for _, value in entries(listed.get("env"))])
    # The step may use another of its providers.
    return combined(custom, cloud._replace(obstacles=()))
