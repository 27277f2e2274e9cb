"""Stores a sandbox's repositories and preferences so that they can be opened in another folder, at another time.

Only what names the place, the time or a process is changed: paths, hashes of paths, process ids and cooldowns.
"""

import hashlib
import io
import json
import os
import re
import sqlite3
import tarfile
import time
import zlib
from contextlib import closing, suppress
from functools import cache

ROOT = "@ROOT@"
LEDGER = "app/.git/bus-dev/ledger.sqlite"
# Above the highest process id of Linux and of macOS.
DEAD_PID = 5_000_000
PID_IN_LOCK = re.compile(rb"((?:pid|process)\W+)(\d+)")
_NOT_STATE = ("agents", "bin", "tmp", "home/.gitconfig")


def _path_hash(path):
    """The name of the folder with a working tree's snapshots."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def _cache_hash(path):
    """In the name of the file that says which of a working tree's files the last snapshot has read."""
    return hashlib.sha1(b"blob 0\0" + os.fsencode(path), usedforsecurity=False).hexdigest()


_HASHES = {"HASH": _path_hash, "CACHE": _cache_hash}
_HASHED = re.compile(r"@(HASH|CACHE)\((.*?)\)@")


def capture(sandbox):
    """{name: (mode, data)}. The data of a folder is None, and that of a hard link is the file's first name."""
    root = sandbox.root
    files = {}
    dump, trees, pids = _dump_ledger(root / LEDGER)
    first_names = {}
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        if any(name == other or name.startswith(f"{other}/") for other in _NOT_STATE):
            continue
        data = None if path.is_dir() else dump.encode() if name == LEDGER else path.read_bytes()
        if data and name.endswith(".lock"):
            data = PID_IN_LOCK.sub(lambda found: b"%s%d" % (found[1], pids[int(found[2])]), data)
        if data and os.fsencode(root) in data:
            assert "/objects/" not in name, f"{name} is named by its content, which cannot be moved"
            data = data.replace(os.fsencode(root), ROOT.encode())
        for tree in trees:
            for label, digest in _HASHES.items():
                name = name.replace(digest(tree), f"@{label}({os.path.relpath(tree, root)})@")
        first_name = first_names.setdefault(path.stat().st_ino, name)
        files[name] = (path.stat().st_mode & 0o777, data if first_name == name else first_name)
    return files


def contents(files):
    """Each name of what `capture` gave, and all that its files say. Git's objects are unpacked."""
    for name, (_, data) in files.items():
        yield name, os.fsencode(name)
        if isinstance(data, bytes):
            yield name, data
            with suppress(zlib.error):
                yield name, zlib.decompress(data)


def _dump_ledger(path):
    with closing(sqlite3.connect(path)) as stored, closing(sqlite3.connect(":memory:")) as ledger:
        stored.backup(ledger)
        real = ledger.execute("SELECT pid FROM runs UNION SELECT pid FROM steps WHERE pid IS NOT NULL").fetchall()
        pids = {pid: DEAD_PID + number for number, (pid,) in enumerate(real)}
        for pid, dead in pids.items():
            for table in ("runs", "steps"):
                ledger.execute(f"UPDATE {table} SET pid = ? WHERE pid = ?", (dead, pid))
        for key, value in ledger.execute("SELECT key, value FROM facts WHERE kind = 'dispatch'").fetchall():
            dispatch = json.loads(value)
            dispatch["worker"] = dispatch["worker"] and pids[dispatch["worker"]]
            ledger.execute(
                "UPDATE facts SET value = ? WHERE kind = 'dispatch' AND key = ?", (json.dumps(dispatch), key)
            )
        _move_cooldowns(ledger, -time.time())
        trees = [tree for (tree,) in ledger.execute("SELECT DISTINCT tree FROM changes WHERE tree LIKE '/%'")]
        (version,) = ledger.execute("PRAGMA user_version").fetchone()
        return "\n".join([*ledger.iterdump(), f"PRAGMA user_version = {version};"]), trees, pids


def _move_cooldowns(ledger, seconds):
    ledger.execute("UPDATE facts SET value = value + ? WHERE kind = 'rest'", (seconds,))
    ledger.commit()


def restore(files, sandbox, seconds_later=0):
    """Write what `capture` gave into an empty sandbox, and give its repository."""
    root = sandbox.root

    def place(name):
        return root / _HASHED.sub(lambda found: _HASHES[found[1]](root / found[2]), name)

    for name, (mode, data) in files.items():
        path = place(name)
        if data is None:
            path.mkdir(exist_ok=True)
        elif isinstance(data, str):
            path.hardlink_to(place(data))
        elif name == LEDGER:
            with closing(sqlite3.connect(path)) as ledger:
                ledger.executescript(data.decode().replace(ROOT, str(root)))
                _move_cooldowns(ledger, time.time() - seconds_later)
        else:
            path.write_bytes(data.replace(ROOT.encode(), os.fsencode(root)))
        path.chmod(mode)
    repo = sandbox.folder("app")
    for line in repo.git("worktree", "list", "--porcelain").splitlines():
        if line.startswith("worktree "):
            repo.at(line.removeprefix("worktree ")).git("update-index", "-q", "--refresh", check=False)
    # This file's time is that of a kill. Anything newer would count as the user's later work.
    for heartbeat in root.glob("app/.git/bus-dev/runs/*/flows/*/alive"):
        heartbeat.touch()
    return repo


def write_archive(path, states):
    """One archive for all, since the states have most of their bytes in common."""
    with tarfile.open(path, "w:xz", preset=8) as archive:
        for state, files in states.items():
            for name, (mode, data) in files.items():
                member = tarfile.TarInfo(f"{state}/{name}")
                member.mode = mode
                if data is None:
                    member.type = tarfile.DIRTYPE
                    archive.addfile(member)
                elif isinstance(data, str):
                    member.type = tarfile.LNKTYPE
                    member.linkname = f"{state}/{data}"
                    archive.addfile(member)
                else:
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))


@cache
def read_archive(path):
    states = {}
    with tarfile.open(path) as archive:
        for member in archive:
            state, _, name = member.name.partition("/")
            data = None
            if member.islnk():
                data = member.linkname.partition("/")[2]
            elif member.isfile():
                data = archive.extractfile(member).read()
            states.setdefault(state, {})[name] = (member.mode, data)
    return states
