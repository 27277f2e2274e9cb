"""Published Node.js packages. The registry holds no workspaces, so one is made of two that belong together."""

import json

from projects.recipe import Change, Recipe


def _fetch(package, folder="."):
    return f'mkdir -p {folder}; tar xzf "../$(cd .. && npm pack --silent {package})" -C {folder} --strip-components 1\n'


def _husky_change(name, value, shell=":"):
    test = f"require('node:test')('{name}', () => require('node:assert').equal(require('../{name}'), true))\n"
    files = {f"{name}.js": f"module.exports = {value}\n", f"test/{name}.test.js": test}
    return Change(files, shell, f"test --test-name-pattern {name}")


_HUSKY = Recipe(
    "pino-abstract-transport-husky",
    # Its own test script also lints and checks types, which takes ten times as long, in every check and hook.
    # Its tests of worker threads sometimes never end.
    _fetch("pino-abstract-transport@3.0.0")
    + "npm pkg set 'scripts.test=node --test test/*.test.js'; rm test/worker.test.js",
    "npm install --silent",
    good=_husky_change("answer", "true"),
    dependency=_husky_change(
        "numeric", "require('is-number')(42) === true", "npm pkg set dependencies.is-number=7.0.0"
    ),
    broken=Change(shell="sed -i 's/pino.metadata/pino.other/' index.js"),
    files={
        ".gitignore": "node_modules\ncoverage\n",
        ".husky/commit-msg": 'grep -Eq "^(feat|fix|docs|chore): [a-z]" "$1" && echo "$PWD" >>"$HOME/hook-ran"\n',
    },
)


def _member_change(name, value, shell=":"):
    """The test is in one member and the code in another, so it passes only if the link between them is right."""
    test = f"require('tape')('{name}', (t) => {{ t.ok(require('reusify/{name}')); t.end() }})\n"
    files = {f"packages/reusify/{name}.js": f"module.exports = {value}\n", f"packages/fastq/test/{name}.js": test}
    return Change(files, shell)


def _workspace(tool):
    top = {"name": "queues", "private": True}
    # A member of our own, whose tests load what its build wrote.
    built = {
        "name": "built",
        "version": "1.0.0",
        "main": "dist/index.js",
        "scripts": {"build": "mkdir -p dist && cp source.js dist/index.js", "test": "node test.js"},
    }
    files = {
        "package.json": json.dumps(top if tool == "pnpm" else {**top, "workspaces": ["packages/*"]}),
        ".gitignore": "node_modules\ndist\n",
        "packages/built/package.json": json.dumps(built),
        "packages/built/source.js": "module.exports = 42\n",
        "packages/built/test.js": "require('node:assert').equal(require('.'), 42)\n",
    }
    if tool == "pnpm":
        files["pnpm-workspace.yaml"] = "packages:\n  - packages/*\nlinkWorkspacePackages: true\n"
    # Their linters' settings are not all published, so only the unit tests stay, less those that race timers.
    trim = """
rm packages/fastq/test/promise.js
for member in fastq reusify; do
  (cd packages/$member && npm pkg delete devDependencies scripts && npm pkg set devDependencies.tape=5.9.0)
done
(cd packages/fastq && npm pkg set 'scripts.test=tape test/*.js')
(cd packages/reusify && npm pkg set 'scripts.test=tape test.js')
"""
    declare = "cd packages/reusify && npm pkg set dependencies.is-number=7.0.0"
    return Recipe(
        f"workspace-{tool}",
        _fetch("fastq@1.19.1", "packages/fastq") + _fetch("reusify@1.1.0", "packages/reusify") + trim,
        f"{tool} install --silent; cd packages/built; npm run --silent build",
        good=_member_change("answer", "true"),
        dependency=_member_change("numeric", "require('is-number')(42)", declare),
        broken=Change({"packages/built/source.js": "module.exports = 41\n"}),
        files=files,
    )


RECIPES = (_HUSKY, *map(_workspace, ("npm", "pnpm", "yarn")))
