"""Node.js, with npm, pnpm, yarn or Bun, and their workspaces."""

import re
import shlex
import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.files import above, read_config, upwards
from busdev_toolchains.protocol import Command, Linter, Words

LINTERS = (
    Linter("eslint", "eslint"),
    Linter("prettier", "prettier", ("--check", "-c", "--list-different", "-l"), {"prettier": "prettier --check ."}),
    Linter("tsc", "tsc", ("--noEmit",)),
    Linter("biome", "biome"),
    Linter("oxlint", "oxlint"),
    Linter("standard", "standard"),
    Linter("xo", "xo"),
)
LAUNCHERS = ("npx", "npm exec", "pnpm exec", "yarn exec")
INSTALLING = (
    r"aud|(npm(@\S+)?|pnpm|yarn) (ci|i|install|add|publish|audit|dlx|--frozen-lockfile|--immutable)|yarn$|corepack"
)
TEST_RUNNERS = ("jest", "vitest", "mocha", "node --test")
_TEST_FILES = ("test*/**/*.*[jt]s*", "__tests__/**/*.*[jt]s*", "src/**/*.test.*", "src/**/*.spec.*", "*.test.*")
_EVERY_MEMBER = {"--workspaces", "--recursive", "-r", "workspaces"}
_BUILDING = re.compile(r"build|\b(tsc(?! --noEmit)|tsup|rollup|webpack)\b")
_BUILT = re.compile(r"[\"/](dist|build|lib|out)/")
_WATCHES = re.compile(r"\b(craco|react-scripts|vitest)\b")
_OWN_RUNNER = re.compile(r"(node(?: --[\w=./-]+)*? --test)((?: [\w=./*'\"-]+)*)")
_SIGNS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_IN_EACH = {
    "bun": "bun run --filter '*' {}",
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm --recursive --if-present run {}",
    "yarn": "yarn workspaces run {}",
    "berry": "yarn workspaces foreach --all --topological run {}",
}


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """The project's `test` script, after its build if the tests load that."""
    command = task_command(root, "test")
    if not command:
        return None
    scripts = _scripts(root)
    setup = ""
    # Build output is not copied into a worktree, and in the user's checkout it may be stale.
    builds_itself = _BUILDING.search(f"{scripts.get('pretest', '')} {scripts.get('test', '')}")
    needs_build = any(map(_is_built, _members(root))) or (_is_built(root) and _tests_load_build(root))
    if needs_build and not builds_itself:
        setup += f"{_running(root, 'build')}\n"
    if _WATCHES.search(scripts.get("test", "")):
        setup += "export CI=true  # Or it may go on watching for changes.\n"
    hooks = f"{scripts.get('pretest', '')} && {scripts.get('posttest', '')}"
    if command.tool == "npm" and re.search(rf"\b(?:{INSTALLING})\b", hooks):
        command = command._replace(line=command.line.replace(" test", " test --ignore-scripts", 1))
    return command._replace(setup=setup, selecting=_selecting(scripts))


def task_command(root: Path, name: str) -> Command | None:
    """The package's own script; or, at the top of a workspace that has none, those of its members."""
    line = _running(root, name)
    if not line:
        return None
    separator = " --" if line.startswith("npm") else ""
    return Command(_tool(root), f'{line}{separator} "$@"')


def task_lines(root: Path, words: Words) -> list[str] | None:
    """A script with its `pre` and `post` scripts, or the scripts that npm-run-all is given."""
    names = [word for word in words[1:] if word not in ("run", "run-script") and not word.startswith("-")]
    if words[0] in ("run-s", "run-p", "npm-run-all"):
        return [shlex.join(["npm", "run", each]) for name in names for each in _scripts(root) if fnmatch(each, name)]
    # These two are Bun's own, whatever scripts there are.
    if words[0] not in _SIGNS.values() or not names or words[:2] in (("bun", "test"), ("bun", "build")):
        return None
    scripts = _scripts(root)
    if not _EVERY_MEMBER.isdisjoint(words[: words.index(names[0]) + 2]) or names[0] == "*":
        lines = (_scripts(member).get(names[-1]) for member in _members(root))
        return [f"cd member && {line}" for line in lines if line]
    if names[0] not in scripts:
        is_program = words[0] != "npm" and words[1] in (*TEST_RUNNERS, *(linter.program for linter in LINTERS))
        return [shlex.join(words[1:])] if is_program else None
    if "--ignore-scripts" in words:
        return [scripts[names[0]]]
    given = shlex.join(word for word in words[words.index(names[0]) + 1 :] if word != "--")
    name = names[0]
    return [scripts.get(f"pre{name}", ""), f"{scripts[name]} {given}", scripts.get(f"post{name}", "")]


def lint_command(root: Path, path: str | None, words: Words) -> Command | None:
    """Never through npx, which downloads a tool that is missing."""
    tool = words[0]
    is_declared = re.search(
        rf'["/]{"typescript" if tool == "tsc" else tool}"\s*:\s*"[\^~\d]', read_config(root, "package.json")
    )
    is_there = path is None or above(root, f"node_modules/.bin/{tool}") or shutil.which(tool, path=path)
    if not is_declared and not is_there:
        return None
    line = f'{shlex.join(words)} "$@"'
    if above(root, ".yarnrc.yml"):
        return Command(tool, f"yarn run {line}")
    folders = "".join(f"$PWD/{'../' * depth}node_modules/.bin:" for depth, _ in enumerate(upwards(root)))
    return Command(tool, line, f'PATH="{folders}$PATH"\n')


def install(root: Path) -> Command | None:
    """An agent has no network, so the lock file is brought up to date here, even under CI."""
    if not (root / "package.json").is_file():
        return None
    has_lock = above(root, "package-lock.json") or above(root, "npm-shrinkwrap.json")
    if above(root, "deno.lock") and not has_lock and _tool(root) == "npm":
        return None
    lines = {
        "bun": "bun install",
        "npm": "npm install --no-audit --no-fund" + ("" if has_lock else " --no-package-lock"),
        "pnpm": "pnpm install --no-frozen-lockfile --config.confirm-modules-purge=false",
        "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    }
    return Command(tool := _tool(root), lines[tool])


def _running(root: Path, name: str) -> str:
    tool = _tool(root)
    if name in _scripts(root):
        return f"{tool} run {name}"
    members = _members(root)
    having = [member for member in members if name in _scripts(member)]
    if tool == "yarn" and above(root, ".yarnrc.yml"):
        tool = "berry"
    elif tool == "yarn" and len(having) < len(members):
        # yarn 1 fails in a member that lacks the script. npm reads the same list of members, and installs nothing.
        tool = "npm"
    return _IN_EACH[tool].format(name) if having else ""


def _tests_load_build(root: Path) -> bool:
    """False only if the tests are found, and none names the build's folder, the package or its top folder."""
    files = [path for pattern in _TEST_FILES for path in root.glob(pattern) if path.is_file()]
    name = re.escape(str(_package(root).get("name")))
    loading = re.compile(rf"""\b(dist|build|lib|out|bin)["'/]|["']({name}(/.*)?|[./]*\./?)["']""")
    texts = [_scripts(root).get("test", ""), *(path.read_text(errors="replace") for path in files)]
    return not files or any(map(loading.search, texts))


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
        raise ToolchainError(f"package.json is not valid JSON: {error}", hint=hint) from error
    return package if isinstance(package, dict) else {}
