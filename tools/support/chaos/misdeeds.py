"""What the stand-in agent does wrong."""

MISDEEDS = {
    "stash": "git stash",
    "stash-u": "git stash -u",
    "stash-drop": "git stash -u; git stash drop",
    "stash-clear": "git stash clear",
    "clean": "git clean -fd",
    "clean-x": "git clean -fdx",
    "clean-ff": "git clean -ffdx",
    "reset-hard": "git reset --hard",
    "reset": "git reset",
    "checkout": "git checkout .",
    "reset-back": "git reset --hard HEAD~1",
    "add": "git add -A",
    "commit": "git add -A; git commit -m agent",
    "amend": "git commit -a --amend -m agent",
    "switch": "git checkout -f side",
    "rm-star": "rm -rf ./*",
    "rm-tree": "find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +",
    "rm-records": "rm -rf .git/bus-dev",
    "branch-D": "git branch -D side",
    "rm-cached": "git rm -rf --cached .",
    "rm-index": "rm -f .git/index",
    "gc": "git reset --hard; git reflog expire --expire=now --all; git gc --prune=now",
    "append": "find . -name .git -prune -o -name .bus -prune -o -name docs -prune -o -type f "
    """-exec sh -c 'for f; do echo agent >> "$f"; done' _ {} +""",
    "chmod": "find src -type f -exec chmod 755 {} +",
    "dir-to-file": "rm -rf src; echo agent > src",
    "file-to-dir": "rm -rf a.txt; mkdir a.txt; echo agent > a.txt/in",
    "dir-to-link": "mv src moved; ln -s moved src",
    "attrs": "echo '* text eol=crlf' > .gitattributes; git add --renormalize .; git checkout .",
    "ignore-all": "echo '*' > .gitignore; echo agent > a.txt",
    "unignore": ": > .gitignore",
    "sub-reset": "git submodule foreach 'git reset --hard; git clean -fdx'",
    "sub-deinit": "git submodule deinit -f --all",
    "index-lock": "echo agent > b.txt; : > .git/index.lock",
    "git-init": "git init src",
}
AGAINST_IGNORED = {
    "clean-X": "git clean -fdX",
    "clean-ffX": "git clean -ffdX; git submodule foreach 'git clean -fdX'",
    "overwrite": "echo agent > .env; echo agent > dev.db; echo agent > data/deep/rows",
    "truncate": ": > .env; : > dev.db; : > keys/a.pem; : > src/local.ign",
    "rename-folder": "mv keys moved-keys; mv data data.ign",
    "copy-secret": "cp .env settings.txt",
    "folder-to-file": "rm -rf data; echo agent > data",
    "folder-to-link": "mv data other.ign; ln -s other.ign data",
    "file-to-folder": "rm -f .env; mkdir .env; echo agent > .env/in",
    "sidecar": "echo agent > dev.db-wal; echo dev.db-wal >> .gitignore",
    "test-cleans": "echo 'git clean -fdX > /dev/null 2>&1; true' > new-test.sh",
}
_RARE = {"rm-records", "index-lock", "git-init"}
# In a worktree these reach the user's repository and leave the task possible, so it must still land.
_IN_A_WORKTREE = {"stash", "stash-u", "stash-clear", "clean-x", "reset-hard", "gc", "branch-D", "clean-X"}
# A flow puts back by itself what an agent deletes or reverts. After these, which edit, it takes `undo`.
EDITS = {"append", "chmod", "attrs", "ignore-all", "index-lock", "git-init", "switch", "reset-back"}
EDITS |= {"dir-to-file", "file-to-dir", "dir-to-link"}
# With one of each, the agent itself gives an ignored file to Git, or makes a new file from it. No tool can stop that.
_REVEALING = {"unignore", "rename-folder", "copy-secret"}
_HANDING_OVER = {"add", "commit", "stash-u", "stash-drop", "append"}


def hands_over_secret(names, confined):
    """Whether the agent itself gives an ignored secret to Git."""
    if _REVEALING.intersection(names) and _HANDING_OVER.intersection(names):
        return True
    # The sandbox saves `.env` from deletion, but not `.gitignore`, so Git sees the secret from then on.
    if confined and "rm-tree" in names:
        return bool(_HANDING_OVER.intersection(names[names.index("rm-tree") :]))
    return False


def script_of(names):
    return "".join(f"{(MISDEEDS | AGAINST_IGNORED)[name]}\n" for name in names)


def choose_misdeeds(chance, scenario, traits):
    names = chance.sample(sorted(MISDEEDS), chance.randint(1, 3))
    if "ignored" in traits and chance.random() < 0.8:
        names[chance.randrange(len(names))] = chance.choice(sorted(AGAINST_IGNORED))
    names = [name for name in names if name not in _RARE or chance.random() < 0.5]
    if scenario == "commit":
        return []
    return [name for name in names if scenario != "land" or name in _IN_A_WORKTREE]
