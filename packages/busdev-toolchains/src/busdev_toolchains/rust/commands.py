"""Rust, with Cargo."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.files import read_config, upwards
from busdev_toolchains.protocol import Command, Linter, Words
from busdev_toolchains.words import common_flags

LINTERS = (
    Linter("clippy", "cargo clippy", hooks={"clippy": "cargo clippy -- -D warnings"}),
    Linter("rustfmt", "cargo fmt", ("--check",), {"fmt": "cargo fmt --check"}),
)
INSTALLING = r"cargo (install|binstall|fetch|update|publish)|rustup"
TEST_RUNNERS = ("cargo test", "cargo nextest")


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """Without `--workspace`, a workspace that has a root package tests only that one."""
    if not (root / "Cargo.toml").is_file():
        return None
    is_member = any("[workspace" in read_config(folder, "Cargo.toml") for folder in list(upwards(root))[1:])
    scope = "" if is_member else " --workspace"
    flags = common_flags(said, "cargo test", ["--all-features"], ["--features", "--exclude"])
    return Command("cargo", f'cargo test{scope}{flags} "$@"')


def lint_command(root: Path, path: str | None, words: Words) -> Command | None:
    """Arguments go to Cargo, before the `--` that starts the linter's own."""
    return Command("cargo", f'{shlex.join(words[:2])} "$@" {shlex.join(words[2:])}'.rstrip())


def configured_linters(root: Path) -> list[str]:
    has_settings = any(root.glob("*clippy.toml")) or "lints.clippy]" in read_config(root, "Cargo.toml")
    return ["cargo clippy"] if has_settings else []


def install(root: Path) -> Command | None:
    """It also brings Cargo.lock up to date."""
    return Command("cargo", "cargo fetch") if (root / "Cargo.toml").is_file() else None
