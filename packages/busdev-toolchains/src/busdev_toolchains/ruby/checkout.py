"""Ruby. Most gems lie outside the project, so often only Bundler's settings and lock file are copied."""

from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts
from busdev_toolchains.machine import text_of
from busdev_toolchains.ruby.packages import with_logins_for

_LOCKS = ("Gemfile.lock", "gems.locked")
MANIFESTS = ("Gemfile", "gems.rb", "*.gemspec", *_LOCKS)


def declared(name: str, text: str) -> object:
    """All of it, since it is a program."""
    return text


def is_install(folder: Path) -> bool:
    """What Bundler makes of its setting `path`, such as vendor/bundle."""
    return any(folder.glob("*ruby/*/specifications")) or (folder.name == "vendor" and is_install(folder / "bundle"))


def is_needed(path: Path) -> bool:
    """A gem's project often ignores its lock file."""
    return path.name in (*_LOCKS, ".bundle", ".ruby-version") or path.parts[-2:] == (".bundle", "config")


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """Bundler's settings lose their logins, and a path in them leads to the new checkout."""
    for name in (*installs, *files):
        path = checkouts.target / name
        settings = path / "config" if path.name == ".bundle" else path
        if settings.parts[-2:] == (".bundle", "config") and settings.is_file() and not settings.parent.is_symlink():
            checkouts.replace_text(settings, checkouts.moves.apply(with_logins_for((), text_of(settings))))
    return {}


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """The lock file names the gems that lie elsewhere."""
    return []


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """These would lead to the code in the user's checkout."""
    names = ("BUNDLE_GEMFILE", "RUBYLIB")
    return {name: checkouts.moves.apply(checkouts.env[name]) for name in names if checkouts.env.get(name)}
