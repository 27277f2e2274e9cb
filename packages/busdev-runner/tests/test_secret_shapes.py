"""Every value here is made up."""

import pytest

from busdev_runner.confinement.secret_shapes import looks_secret

SECRET_NAMES = """
AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN GITHUB_TOKEN OPENAI_API_KEY PGPASSWORD MYSQL_PWD DB_PASS SMTP_PASSWD SSHPASS
GOOGLE_APPLICATION_CREDENTIALS SECRET_KEY_BASE TF_VAR_db_password TF_TOKEN_app_example_com stripeSecret API_KEY2
DOCKER_AUTH_CONFIG AZURE_DEVOPS_EXT_PAT BW_SESSION SLACK_WEBHOOK_URL DB_PASSWORD_PROD DD_APIKEY CI_JOB_JWT my.api-key
"""
OTHER_NAMES = """
TOKENIZERS_PARALLELISM KEYBOARD XKB_KEYMAP MAX_THINKING_TOKENS PWD OLDPWD BUS_DEV_LOCKS GIT_AUTHOR_NAME XAUTHORITY
CLAUDE_CODE_API_KEY_HELPER_TTL_MS TOKEN_LIMIT STRIPE_PUBLIC_KEY PASS_RATE BYPASS XDG_SESSION_ID MONKEY AUTH_URL
PYTHON_KEYRING_BACKEND TIKTOKEN_CACHE_DIR
"""
SECRET_VALUES = [
    "postgres://app:made-up@db.example.test/app",
    "redis://:made-up@localhost",
    f"https://{'a1' * 16}@errors.example.test/1",
    "https://files.example.test/a?sv=1&sig=made-up",
    "Server=db;User Id=app;Password=made-up;",
    '{"type": "service", "client_secret": "made-up"}',
    "-----BEGIN OPENSSH PRIVATE" + " KEY-----\nmade-up",
    "AUTHORIZATION: basic bWFkZS11cA==",
    "x-api-key: made-up",
    "ghp_" + "a" * 36,
    "--header sk-ant-" + "a" * 30,
    "AKIA" + "A" * 16,
    "eyJ" + "a" * 20 + ".eyJ" + "b" * 20,
]
OTHER_VALUES = [
    "/usr/bin:/home/me/sk-learn-experiments-of-last-year/bin",
    "ssh://git@example.test:22/app.git",
    "postgres://app@localhost:5432/app",
    "https://example.test:8443/@scope/name",
    "rs=0:di=01;34:*.key=00;90:",
    "-Xmx2g -Dshow.password=false",
    "0123456789abcdef" * 4,
]


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_by_name(name):
    assert looks_secret(name, "123456")
    assert not looks_secret(name, "true")


@pytest.mark.parametrize("name", OTHER_NAMES.split())
def test_a_name_that_only_resembles_one(name):
    assert not looks_secret(name, "123456")


@pytest.mark.parametrize("value", [*SECRET_VALUES, *OTHER_VALUES])
def test_by_value(value):
    assert looks_secret("SETTING", value) is (value in SECRET_VALUES)
