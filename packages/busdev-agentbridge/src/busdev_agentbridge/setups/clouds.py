"""Logins to the clouds that serve models. Each gives the one identity that is chosen, and not the user's others."""

from __future__ import annotations

import configparser
import hashlib
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..needs import HELPER_OUTPUT, Needs, Obstacle, combined
from .files import entries, home_folder, home_of, path_of, read_settings, read_text

# The SDKs ask whether they run on a cloud's machine. The sandbox never lets them.
_METADATA_HOSTS = ("169.254.169.254", "metadata.google.internal")
_AWS_SOURCES = ("aws_access_key_id", "credential_process", "login_session", "sso_account_id", "web_identity_token_file")
_EXPORT_AWS = 'eval "$(aws configure export-credentials --format env)"'

Sections = dict[str, dict[str, str]]


def aws(env: Mapping[str, str], *, needs_identity: bool = True) -> Needs:
    """Bedrock. Without `needs_identity`, a helper or a gateway does the logging in."""
    profile = _AwsProfile(env)
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or profile.own.get("region") or "us-east-1"
    hosts = [value for name, value in env.items() if name.startswith("AWS_ENDPOINT_URL")]
    for each in dict.fromkeys((region, env.get("ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION") or region)):
        hosts += [f"{name}.{each}.amazonaws.com" for name in ("bedrock", "bedrock-runtime", "bedrock-runtime-fips")]
        hosts += [f"{name}.{each}.api.aws" for name in ("bedrock-mantle", "aws-external-anthropic")]
    service = Needs(hosts=hosts, side_hosts=_METADATA_HOSTS, variables={"AWS_REGION": region})
    if env.get("AWS_BEARER_TOKEN_BEDROCK") or not needs_identity:
        return service._replace(login=["AWS_BEARER_TOKEN_BEDROCK"])
    token_file = env.get("AWS_WEB_IDENTITY_TOKEN_FILE")
    identity = Needs(
        login=["AWS_*"],
        hosts=["sts.amazonaws.com", f"sts.{region}.amazonaws.com"],
        settings=[Path(token_file)] if token_file else [],
    )
    if env.get("AWS_ACCESS_KEY_ID") and not env.get("AWS_PROFILE"):
        return combined(service, identity)
    if not (token_file or env.get("AWS_ACCESS_KEY_ID") or profile.has_identity()):
        problem = f"the AWS profile {profile.name} has no login, and the sandbox hides this machine's own role"
        return combined(service, identity, Needs(obstacles=[Obstacle(problem, _EXPORT_AWS)]))
    return combined(service, identity, profile.needs(region))


class _AwsProfile:
    """The chosen profile, with those that it takes its login from."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.name = env.get("AWS_PROFILE") or "default"
        self._env = env
        self._folder = home_of(env) / ".aws"
        self._config_file = path_of(env.get("AWS_CONFIG_FILE") or "config", env, self._folder)
        self._keys_file = path_of(env.get("AWS_SHARED_CREDENTIALS_FILE") or "credentials", env, self._folder)
        self._config: Sections = {}
        self._keys: Sections = {}
        self._chain: dict[str, dict[str, str]] = {}
        config = _read_sections(self._config_file)
        keys = _read_sections(self._keys_file)
        name: str | None = self.name
        while name and name not in self._chain:
            own = _only(config, [f"profile {name}", name])
            self._keys |= _only(keys, [name])
            values = {key: value for section in (*own.values(), keys.get(name, {})) for key, value in section.items()}
            session = _only(config, [f"sso-session {values.get('sso_session')}"])
            self._config |= own | session
            self._chain[name] = values | next(iter(session.values()), {})
            name = values.get("source_profile")
        self.own = self._chain[self.name]

    def has_identity(self) -> bool:
        return any(key in values for values in self._chain.values() for key in _AWS_SOURCES)

    def needs(self, region: str) -> Needs:
        parts = [self._login(values, region) for values in self._chain.values()]
        helpers = {}
        for number, section in enumerate([*self._config.values(), *self._keys.values()]):
            if command := section.get("credential_process"):
                printed = HELPER_OUTPUT / f"aws-{number}.json"
                helpers[printed] = command
                section["credential_process"] = shlex.join(["cat", str(printed)])
        stand_ins = {self._config_file: _as_ini(self._config), self._keys_file: _as_ini(self._keys)}
        return combined(*parts, Needs(stand_ins=stand_ins, helpers=helpers))

    def _login(self, values: Mapping[str, str], region: str) -> Needs:
        if start := values.get("sso_session") or values.get("sso_start_url"):
            token = self._folder / f"sso/cache/{hashlib.sha1(start.encode(), usedforsecurity=False).hexdigest()}.json"
            hosts = [f"{name}.{values.get('sso_region', region)}.amazonaws.com" for name in ("oidc", "portal.sso")]
            return Needs(login_files=[token], hosts=hosts)
        if session := values.get("login_session"):
            token = self._folder / f"login/cache/{hashlib.sha256(session.encode()).hexdigest()}.json"
            return Needs(login_files=[token], hosts=[f"{region}.signin.aws.amazon.com"])
        if name := values.get("web_identity_token_file"):
            return Needs(settings=[path_of(name, self._env)])
        return Needs()


def _read_sections(path: Path) -> Sections:
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    with suppress(configparser.Error):
        parser.read_string(read_text(path))
    return {" ".join(name.split()): dict(parser[name]) for name in parser.sections()}


def _only(sections: Sections, names: Iterable[str]) -> Sections:
    return {name: sections[name] for name in names if name in sections}


def _as_ini(sections: Sections) -> bytes:
    lines = []
    for name, values in sections.items():
        lines.append(f"[{name}]")
        lines += [f"{key} = {value}".replace("\n", "\n  ") for key, value in values.items()]
    return "".join(f"{line}\n" for line in lines).encode()


def google(env: Mapping[str, str], regions: Iterable[str], *, needs_identity: bool = True) -> Needs:
    """Vertex AI. Without `needs_identity`, a key or a gateway does the logging in."""
    hosts = ["aiplatform.googleapis.com"]
    for region in regions:
        hosts += [f"{region}-aiplatform.googleapis.com", f"aiplatform.{region}.rep.googleapis.com"]
    service = Needs(hosts=hosts, side_hosts=_METADATA_HOSTS)
    return combined(service, google_identity(env)) if needs_identity else service


def google_identity(env: Mapping[str, str]) -> Needs:
    """The application default credentials, without gcloud's own logins beside them."""
    default = home_folder(env, "CLOUDSDK_CONFIG", ".config/gcloud") / "application_default_credentials.json"
    file = path_of(env.get("GOOGLE_APPLICATION_CREDENTIALS") or str(default), env).absolute()
    if not file.is_file():
        problem = f"there is no Google login in {file}, and the sandbox hides this machine's own account"
        return Needs(obstacles=[Obstacle(problem, "gcloud auth application-default login")])
    account = list(entries(read_settings(file)))
    tokens = [Path(value) for key, value in account if key == "file"]
    hosts = [f"{name}.googleapis.com" for name in ("oauth2", "www", "sts", "iamcredentials")]
    hosts += [value for key, value in account if key in ("token_uri", "token_url")]
    return Needs(settings=[file, *tokens], hosts=hosts, login=["GOOGLE_APPLICATION_CREDENTIALS"])


def azure_identity(env: Mapping[str, str]) -> Needs:
    """A service principal in variables, or else the login of the `az` program."""
    hosts = [env.get("AZURE_AUTHORITY_HOST") or "login.microsoftonline.com"]
    files = [
        Path(env[name]) for name in ("AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE") if env.get(name)
    ]
    if files or env.get("AZURE_CLIENT_SECRET"):
        login = ["AZURE_CLIENT_*", "AZURE_TENANT_ID", "AZURE_FEDERATED_TOKEN_FILE"]
        return Needs(settings=files, hosts=hosts, side_hosts=_METADATA_HOSTS, login=login)
    folder = home_folder(env, "AZURE_CONFIG_DIR", ".azure")
    if not (folder / "msal_token_cache.json").is_file():
        problem = f"there is no Azure login in {folder}, and the sandbox hides this machine's own identity"
        return Needs(obstacles=[Obstacle(problem, "az login")])
    return Needs(
        hosts=hosts,
        side_hosts=_METADATA_HOSTS,
        login_files=[folder / "msal_token_cache.json"],
        copies=[folder / name for name in ("azureProfile.json", "config", "clouds.config")],
    )
