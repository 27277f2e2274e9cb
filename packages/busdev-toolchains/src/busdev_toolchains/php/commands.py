"""PHP: Composer's scripts, and PHPUnit."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.files import read_config
from busdev_toolchains.protocol import Command, Linter, Toolchain, Words
from busdev_toolchains.words import common_flags

LINTERS = (Linter("phpcs", "phpcs"),)
LAUNCHERS = ("composer exec",)
INSTALLING = r"composer (global |-\S+ )*(install|i|update|u|upgrade|require|remove|audit|self-update|config)"
TEST_RUNNERS = ("phpunit", "pest", "simple-phpunit", "php vendor/bin/phpunit", "php artisan test")

_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
_RUNNERS = {"pestphp/pest": "pest", "phpunit/phpunit": "phpunit", "symfony/phpunit-bridge": "simple-phpunit"}
# Another package may bring it along.
_ANY_PHPUNIT = '"$(command -v vendor/bin/phpunit || echo phpunit)"'
# An update of `php` alone adds to the lock file what is newly required, and keeps every locked version.
_INSTALL = "composer install --no-interaction || composer update --no-interaction php"


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """The script `test`, unless CI calls PHPUnit itself: such a script often runs the linters too."""
    manifest = _manifest(root)
    scripts = _table(manifest, "scripts")
    in_ci = any(words[0] == "phpunit" for words in said)
    script = next((name for name in ("test", "tests", "phpunit") if scripts.get(name)), None)
    if script and not (in_ci and ("composer", script) not in said):
        return Command("composer", f'composer run-script --no-interaction --timeout=0 {script} -- "$@"')
    required = _required(manifest)
    runner = next((name for package, name in _RUNNERS.items() if package in required), None)
    has_settings = any((root / name).is_file() for name in _SETTINGS)
    flags = common_flags(
        said, "phpunit", [], ["-c", "--configuration", "--bootstrap", "--testsuite", "--exclude-group"]
    )
    has_settings = has_settings or bool(re.search(r" (-c|--configuration)\b", flags))
    if not has_settings and not (runner and (root / "tests").is_dir()):
        return None
    program = f"vendor/bin/{runner}" if runner else _ANY_PHPUNIT
    if has_settings:
        return Command(runner or "phpunit", f'{program}{flags} "$@"')
    return Command(runner or "phpunit", f"{program}{flags} tests", selecting=f'{program}{flags} "$@"')


def lint_command(root: Path, path: str | None, words: Words) -> Command | None:
    """The project's own copy, if it has one."""
    if "squizlabs/php_codesniffer" in _required(_manifest(root)) or (root / "vendor/bin" / words[0]).is_file():
        return Command(words[0], f'vendor/bin/{shlex.join(words)} "$@"')
    return Toolchain().lint_command(root, path, words)


def task_lines(root: Path, words: Words) -> list[str] | None:
    if words[0] != "composer":
        return None
    name = next((word for word in words[1:] if word not in ("run", "run-script") and not word.startswith("-")), "")
    script = _table(_manifest(root), "scripts").get(name)
    if script is None:
        return None
    lines = [str(line) for line in (script if isinstance(script, list) else [script])]
    # The others set a variable, or call a PHP method.
    commands = [line for line in lines if not re.match(r"@putenv |[\w\\]+::\w+$", line)]
    return [re.sub(r"^@", "composer ", re.sub(r"^@(?=php |composer )", "", line)) for line in commands]


def install(root: Path) -> Command | None:
    return Command("composer", _INSTALL) if (root / "composer.json").is_file() else None


def _manifest(root: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(read_config(root, "composer.json") or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolchainError(f"composer.json is not valid JSON: {error}", hint="run `composer validate`") from error
    return manifest if isinstance(manifest, dict) else {}


def _table(manifest: dict[str, Any], key: str) -> dict[str, Any]:
    """PHP writes an empty table as a list."""
    table = manifest.get(key)
    return table if isinstance(table, dict) else {}


def _required(manifest: dict[str, Any]) -> set[str]:
    return {*_table(manifest, "require"), *_table(manifest, "require-dev")}
