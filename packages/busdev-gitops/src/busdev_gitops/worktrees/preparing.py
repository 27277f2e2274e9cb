"""Giving a new checkout what its checks need from the user's, and the environment in which they test its own code."""

import errno
import os
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from busdev_gitops.disk.writing import open_folders
from busdev_gitops.errors import GitError
from busdev_gitops.pathspecs import behind_symlink, folders_of
from busdev_gitops.places import Places
from busdev_gitops.repository import Repository, file_errors
from busdev_gitops.working_tree.dirty import uncommitted
from busdev_gitops.working_tree.ignored_files import needed
from busdev_gitops.working_tree.instruction_files import ignored_instructions
from busdev_gitops.worktrees.manifests import find_manifests, installed_for
from busdev_gitops.worktrees.record import CHOOSING, Prepared, load_prepared, ports_in_use, prepared_from
from busdev_gitops.worktrees.setup import copy_ignored, leave_virtualenv

# What build tools keep among the packages.
BUILD_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "GOWORK")
# Below the ports that the kernel hands out, and ten apart, for a check that also binds the next few.
_PORTS = range(20_000, 30_000, 10)
_CHOOSING_PORT = threading.Lock()


def prepare_checkout(
    source: Repository, checkout: Repository, *, copy: Sequence[str] = (), skip: Collection[str] = (), scope: str = ""
) -> None:
    """Copy installed dependencies, generated sources, hooks and agents' instructions from `source`, once.

    `copy` has pathspecs of more ignored files, and `skip` ignored paths to leave out. `scope` is the module's folder.
    """
    if load_prepared(checkout):
        return
    from busdev_gitops.working_tree.ecosystems import Checkouts, ecosystems

    source = prepared_from(source)  # Never from a worktree, where an agent may have changed the copies.
    checkouts, wanted = Checkouts(source.root, checkout.root, scope, source.env), needed(source, skip)
    originals, installs = [source.root / folder for folder in wanted.installs], {}
    with file_errors(f"cannot prepare {checkout.root}"):
        copied = _copy(source, checkout, wanted.paths)
        _copy(source, checkout, ignored_instructions(source, wanted.ignored, skip))
        copy_ignored(source, checkout, copy)
        for name, ecosystem in ecosystems().items():
            own = [at for at, owner in wanted.installs.items() if owner == name and (checkout.root / at).is_dir()]
            outside = ecosystem.finish(checkouts, own, copied)
            installs[name] = [*own, *outside]
            originals += outside.values()
        manifests = installed_for(source, scope, filter(Path.exists, originals)) if wanted.complete else {}
    variables = {name: source.env[name] for name in CHOOSING if name in source.env}
    origin = Places(checkout.common_dir).name_of(source.root)
    with _CHOOSING_PORT:
        Prepared(scope, installs, manifests, _free_port(checkout), origin, variables).save(checkout)


def checkout_environment(
    env: Mapping[str, str], source: Repository, checkout: Repository, scope: str = ""
) -> dict[str, str]:
    """Return `env` for what runs in a checkout that was prepared from `source`: nothing in it leads to other code."""
    from busdev_gitops.disk.copying import Moves
    from busdev_gitops.working_tree.ecosystems import Checkouts, ecosystems, search_path

    source = prepared_from(source)
    # `env` may be that of another checkout already.
    earlier = Path(env.get("BUS_DEV_CHECKOUT") or source.root)
    moves = Moves({source.root: checkout.root, earlier: checkout.root})
    result = {**leave_virtualenv(env, source), "BUS_DEV_CHECKOUT": str(checkout.root)}
    result |= {name: moves.apply(env[name]) for name in _SEARCH_PATHS if name in env}
    if "PATH" in env:
        # The user's own folder stays behind its twin, since it may hold tools that were not copied.
        folders = result["PATH"].split(os.pathsep)
        foreign = [each for each in folders if earlier != source.root and Path(each).is_relative_to(earlier)]
        result["PATH"] = search_path(to for each in folders for to in (moves.apply(each), each) if to not in foreign)
    record, manifests = load_prepared(checkout), find_manifests(checkout)
    seen = {**result, "VIRTUAL_ENV": moves.apply(env.get("VIRTUAL_ENV", ""))}
    for name, ecosystem in ecosystems().items():
        installs = record.installs.get(name, []) if record else []
        result |= ecosystem.environment(Checkouts(source.root, checkout.root, scope, seen), installs, manifests[name])
    return {**result, "PORT": str(record.port)} if record else result


def discard_changes(checkout: Repository) -> None:
    """Make a prepared checkout's files as committed, but for ignored ones. Any other checkout is refused."""
    if not load_prepared(checkout):
        raise GitError(f"{checkout.root} is not a checkout that bus-dev made, so its changes are kept")
    try:
        _reset(checkout)
    except GitError:
        # Only now, as it visits every installed package.
        open_folders(checkout.root)
        _reset(checkout)


def _reset(checkout: Repository) -> None:
    checkout.git("reset", "--quiet", "--hard")
    checkout.git("clean", "--quiet", "--force", "-d")


def _copy(source: Repository, checkout: Repository, paths: Sequence[str]) -> list[str]:
    from busdev_gitops.disk.copying import Moves, copy_path, remove_path

    moves, copied = Moves({source.root: checkout.root}), set()
    # Git wrote this file before the sources, so every copy is older than they are, and `make` builds it anew.
    newest_ns = (checkout.root / ".git").stat().st_mtime_ns - 10**9
    for path in paths:
        old, new = source.root / path, checkout.root / path
        if os.path.lexists(new) or behind_symlink(checkout.root, path) or not (old.is_dir() or old.is_file()):
            continue
        if old.is_symlink() and old.resolve().is_relative_to(source.root):
            new.parent.mkdir(parents=True, exist_ok=True)
            new.symlink_to(moves.apply(str(old.readlink())))
        else:
            copy_path(old, new, moves, newest_ns, BUILD_CACHES)
        copied.add(path)
    # The user's rules may ignore more than the committed ones do. What they alone hide would get committed here.
    for shown in uncommitted(checkout) if copied else ():
        for path in copied.intersection([shown, *(folder[:-1] for folder in folders_of(shown))]):
            remove_path(checkout.root / path)
            copied.remove(path)
    return sorted(copied)


def _free_port(checkout: Repository) -> int:
    import socket
    import zlib

    # Starting from the folder's name keeps apart the worktrees that other processes prepare at this moment.
    taken, start = ports_in_use(checkout), zlib.crc32(os.fsencode(checkout.root)) % len(_PORTS)
    ports: list[int] = [*_PORTS[start:], *_PORTS[:start]]
    for port in (port for port in ports if port not in taken):
        try:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                continue
        return port
    raise GitError(f"no port from {_PORTS.start} to {_PORTS.stop} is free", "remove the worktrees that are done with")
