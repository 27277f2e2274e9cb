"""Node.js, with npm, pnpm or yarn, and their workspaces."""

import re
from pathlib import Path
from typing import Any

from busdev_prompts.errors import PromptError
from busdev_prompts.toolchains.base import Command, Summary, above, read_config, upwards

# Of node:test and tape, Mocha, and Jest and Vitest. A workspace's runner may put a package's name first.
SUMMARY = Summary(
    "(#|ℹ) pass +[0-9]|(^| )[0-9]+ passing|(^| )Tests:? +[0-9]|No tests? (files )?found",  # noqa: RUF001
    " pass +0$|(^| )0 passing|Tests:? +([0-9]+ (skipped|todo|total)[,| ]*)+([(][0-9]+[)])?$|No tests? (files )?found",
)
_BUILT = re.compile(r"[\"/](dist|build|lib|out)/")
_WATCHES = re.compile(r"\b(craco|react-scripts|vitest)\b")
_OWN_RUNNER = re.compile(r"(node(?: --[\w=./-]+)*? --test)((?: [\w=./*'\"-]+)*)")
_SIGNS = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_IN_EACH = {
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm --recursive --if-present run {}",
    "yarn": "yarn workspaces run {}",
    "berry": "yarn workspaces foreach --all --topological run {}",
}


def checks(root: Path, path: str | None) -> dict[str, Command]:
    """The package's own scripts; or, at the top of a workspace that has none, those of its members."""
    tool, members, scripts = _tool(root), _members(root), _scripts(root)
    in_each = _IN_EACH["berry" if tool == "yarn" and above(root, ".yarnrc.yml") else tool]

    def run(name: str) -> str:
        if name in scripts:
            return f"{tool} run {name}"
        having = [member for member in members if name in _scripts(member)]
        # yarn 1 fails in a member that lacks the script. npm reads the same list of members, and installs nothing.
        runner = _IN_EACH["npm"] if in_each == _IN_EACH["yarn"] and len(having) < len(members) else in_each
        return runner.format(name) if having else ""

    # Build output is not copied into a worktree, and in the user's checkout it may be stale.
    builds_itself = "pretest" in scripts or "build" in scripts.get("test", "")
    build = run("build") if not builds_itself and any(map(_is_built, [root, *members])) else ""
    setup = f"{build}\n" if build else ""
    if _WATCHES.search(scripts.get("test", "")):
        setup += "export CI=true  # Or it may go on watching for changes.\n"
    found = {}
    for name in filter(run, ("test", "lint")):
        line = f'{run(name)}{" --" * run(name).startswith("npm")} "$@"'
        found[name] = Command(tool, line)
        if name == "test":
            found[name] = Command(tool, line, setup, SUMMARY, _selecting(scripts))
    return found


def install(root: Path) -> Command | None:
    """An agent has no network, so the lock file is brought up to date here, even under CI."""
    if not (root / "package.json").is_file():
        return None
    has_lock = above(root, "package-lock.json") or above(root, "npm-shrinkwrap.json")
    lines = {
        "npm": "npm install --no-audit --no-fund" + ("" if has_lock else " --no-package-lock"),
        "pnpm": "pnpm install --no-frozen-lockfile --config.confirm-modules-purge=false",
        "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    }
    return Command(tool := _tool(root), lines[tool])


def _selecting(scripts: dict[str, str]) -> str:
    """Node.js takes what follows a file's name for more files, so it would not see a pattern that npm appends."""
    found = _OWN_RUNNER.fullmatch(scripts.get("test", ""))
    return f'{found[1]} "$@"{found[2]}' if found and found[2] and "pretest" not in scripts else ""


def _is_built(folder: Path) -> bool:
    import json

    entries = json.dumps([_package(folder).get(key) for key in ("main", "exports", "bin")])
    return "build" in _scripts(folder) and bool(_BUILT.search(entries))


def _tool(root: Path) -> str:
    for folder in upwards(root):
        named = str(_package(folder).get("packageManager")).partition("@")[0]
        for tool in (named, *(tool for name, tool in _SIGNS.items() if (folder / name).exists())):
            if tool in _SIGNS.values():
                return tool
    return "npm"


def _members(root: Path) -> list[Path]:
    listed = _package(root).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = re.findall(r"(?m)^\s*-\s*['\"]?([^'\"#\s]+)", read_config(root, "pnpm-workspace.yaml"))
    patterns += map(str, listed) if isinstance(listed, list) else []
    # `**` would walk through node_modules.
    globs = {pattern.replace("**", depth) for pattern in patterns for depth in ("*", "*/*") if pattern[:1] not in "!/"}
    found = {path.parent for pattern in globs for path in root.glob(f"{pattern}/package.json")}
    return sorted(path for path in found if path != root and "node_modules" not in path.relative_to(root).parts)


def _scripts(folder: Path) -> dict[str, str]:
    scripts = _package(folder).get("scripts")
    pairs = scripts.items() if isinstance(scripts, dict) else ()
    # `npm init` leaves a test script that only says so, and fails.
    return {name: str(line) for name, line in pairs if "no test specified" not in str(line)}


def _package(folder: Path) -> dict[str, Any]:
    import json

    try:
        package = json.loads(read_config(folder, "package.json") or "{}")
    except ValueError as error:
        hint = f"fix it in {folder}, then try again"
        raise PromptError(f"package.json is not valid JSON: {error}", hint=hint) from error
    return package if isinstance(package, dict) else {}
