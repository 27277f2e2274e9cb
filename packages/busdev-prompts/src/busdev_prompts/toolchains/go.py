"""Go: a module, or a workspace of them."""

from pathlib import Path

from busdev_prompts.toolchains.base import Command, Summary

SUMMARY = Summary("^(ok|[?]) +[[:cntrl:]]", "no tests to run|no test files")


def checks(root: Path, path: str | None) -> dict[str, Command]:
    """`./...` stops at the edge of a module, so a workspace's modules are listed."""
    if (root / "go.work").is_file():
        packages = "$(go list -m -f '{{.Path}}/...')"
    elif (root / "go.mod").is_file():
        packages = "./..."
    else:
        return {}
    return {
        "test": Command("go", f'go test {packages} "$@"', summary=SUMMARY),
        "lint": Command("go", f'go vet "$@" {packages}'),
    }


def install(root: Path) -> Command | None:
    """An agent has no network, so the sums of what it added to go.mod are filled in here."""
    if (root / "go.mod").is_file():
        return Command("go", "go mod tidy\n[ ! -f vendor/modules.txt ] || go mod vendor")
    return Command("go", "go mod download") if (root / "go.work").is_file() else None
