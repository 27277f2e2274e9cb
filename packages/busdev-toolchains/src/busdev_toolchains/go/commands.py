"""Go: a module, or a workspace of them."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.protocol import Command, Linter, Toolchain, Words
from busdev_toolchains.words import common_flags

LINTERS = (
    Linter("vet", "go vet", hooks={"go-vet": "go vet ./..."}),
    Linter("gofmt", "gofmt", ("-l", "-d"), {"go-fmt": "gofmt -l ."}),
    Linter("staticcheck", "staticcheck"),
    Linter("golangci-lint", "golangci-lint run", hooks={"golangci-lint": "golangci-lint run"}),
)
INSTALLING = r"go (install|get|mod (download|tidy)|run \S+@\S+)"
TEST_RUNNERS = ("go test", "gotestsum")


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """`./...` stops at the edge of a module, so a workspace's modules are listed."""
    if (root / "go.work").is_file():
        packages = "$(go list -m -f '{{.Path}}/...')"
    elif (root / "go.mod").is_file():
        packages = "./..."
    else:
        return None
    flags = common_flags(said, "go test", ["-short"], ["-tags"])
    return Command("go", f'go test{flags} {packages} "$@"')


def lint_command(root: Path, path: str | None, words: Words) -> Command | None:
    """gofmt succeeds whatever it finds, so its output decides."""
    if words[:2] == ("go", "vet"):
        return Command("go", f'go vet "$@" {shlex.join(words[2:])}')
    command = Toolchain().lint_command(root, path, words)
    if command and words[0] == "gofmt":
        setup = f'found=$({command.line}) || exit\nprintf %s "$found"\n'
        return Command("gofmt", 'test -z "$found"', setup)
    return command


def configured_linters(root: Path) -> list[str]:
    return ["golangci-lint run"] if any(root.glob(".golangci.*")) else []


def install(root: Path) -> Command | None:
    """An agent has no network, so the sums of what it added to go.mod are filled in here."""
    if (root / "go.mod").is_file():
        return Command("go", "go mod tidy\n[ ! -f vendor/modules.txt ] || go mod vendor")
    return Command("go", "go mod download") if (root / "go.work").is_file() else None
