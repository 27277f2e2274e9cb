"""Rust, with Cargo."""

from pathlib import Path

from busdev_prompts.toolchains.base import Command, Summary, read_config, upwards

SUMMARY = Summary("^test result", " 0 passed")


def checks(root: Path, path: str | None) -> dict[str, Command]:
    """Without `--workspace`, a workspace that has a root package tests only that one."""
    if not (root / "Cargo.toml").is_file():
        return {}
    is_member = any("[workspace" in read_config(folder, "Cargo.toml") for folder in list(upwards(root))[1:])
    scope = "" if is_member else " --workspace"
    return {
        "test": Command("cargo", f'cargo test{scope} "$@"', summary=SUMMARY),
        "lint": Command("cargo", f'cargo clippy{scope} --all-targets "$@" -- -D warnings'),
    }


def install(root: Path) -> Command | None:
    """It also brings Cargo.lock up to date."""
    return Command("cargo", "cargo fetch") if (root / "Cargo.toml").is_file() else None
