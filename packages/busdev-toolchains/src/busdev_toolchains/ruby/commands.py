"""Ruby: RSpec, or minitest through Rails, Rake or Ruby alone."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.files import above
from busdev_toolchains.machine import text_of
from busdev_toolchains.protocol import Command, Linter, Toolchain, Words
from busdev_toolchains.words import common_flags, starts_with

LINTERS = (Linter("rubocop", "rubocop", hooks={"rubocop": "rubocop"}),)
LAUNCHERS = ("bundle exec",)
INSTALLING = r"bundle(?=$| -)|bundle (install|update|add|lock|config)|gem (install|update|push)|rake (install|release)"
TEST_RUNNERS = ("rspec", "rake test", "rake spec", "rails test")

_GEMFILES = ("Gemfile", "gems.rb")
_RAKEFILES = ("Rakefile", "rakefile", "Rakefile.rb")
_CORRECTING = re.compile(r"-[a-zA-Z]*[aAx][a-zA-Z]*|--(safe-)?auto-?(correct|gen).*|--fix-layout")
_TEST_TASK = re.compile(r"""TestTask\.(?:new|create)\b(?![ (]+[:"'](?!test\b))|\btask[ (]+[:"']?test\b|\bHoe\.spec\b""")
_LOAD_TESTS = """'Dir["{test,spec}/**/{test_*,*_test,*_spec,spec_*}.rb"].sort.each { |file| require "./" + file }'"""
# The user's own gems are read-only in the sandbox, so a bundle that lacks one gets a folder of its own.
_INSTALL = """\
if ! bundle check; then
    mkdir -p .bundle
    [ -e .bundle/.gitignore ] || echo '*' >.bundle/.gitignore
    grep -qs '^BUNDLE_PATH:' .bundle/config || bundle config set --local path .bundle
    bundle install
fi"""


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """A Gemfile without Ruby tests is only there for a tool, such as Jekyll or CocoaPods."""
    has_specs = any(root.glob("spec/**/*_spec.rb"))
    has_tests = any(root.glob("test/**/*.rb"))
    if not (has_specs or has_tests) or not any(
        any(root.glob(name)) for name in (*_GEMFILES, *_RAKEFILES, "*.gemspec", ".rspec")
    ):
        return None
    bundled = _launcher(root)
    is_rspec = has_specs and _uses_rspec(root)
    if is_rspec and (not has_tests or _says(said, "rspec", "rake spec") or not _says(said, "rake test", "rails test")):
        flags = common_flags(said, "rspec", [], ["--tag", "-t", "--exclude-pattern"])
        return Command("rspec", f'{bundled}rspec{flags} "$@"')
    if (root / "bin/rails").is_file() and (root / "config/application.rb").is_file():
        return Command("rails", 'bin/rails test "$@"')
    ruby = f"{bundled}ruby -Ilib -Itest -Ispec"
    if task := _rake_task(root, said):
        return Command("rake", f"{bundled}{task}", selecting=f'{ruby} "$@"')
    if has_specs or any(root.glob("test/**/test_*.rb")) or any(root.glob("test/**/*_test.rb")):
        return Command("ruby", f"{ruby} -e {_LOAD_TESTS}", selecting=f'{ruby} "$@"')
    return None


def lint_command(root: Path, path: str | None, words: Words) -> Command | None:
    """The bundle's own RuboCop, if it has one."""
    if any(map(_CORRECTING.fullmatch, words)):
        return None
    if _launcher(root) and re.search(r"^[^#\n]*\brubocop", _declared(root), re.MULTILINE):
        return Command(words[0], f'bundle exec {shlex.join(words)} "$@"')
    return Toolchain().lint_command(root, path, words)


def install(root: Path) -> Command | None:
    return Command("bundler", _INSTALL) if any((root / name).is_file() for name in _GEMFILES) else None


def _launcher(root: Path) -> str:
    return "bundle exec " if any(above(root, name) for name in _GEMFILES) else ""


def _declared(root: Path) -> str:
    files = [*(root / name for name in (*_GEMFILES, "Gemfile.lock")), *root.glob("*.gemspec")]
    return "\n".join(map(text_of, files))


def _uses_rspec(root: Path) -> bool:
    """minitest has specs too."""
    helper = text_of(root / "spec/spec_helper.rb")
    return (root / ".rspec").is_file() or "rspec" in (helper + _declared(root)).lower()


def _says(said: Sequence[Words], *programs: str) -> bool:
    return any(starts_with(words, program) for words in said for program in programs)


def _rake_task(root: Path, said: Sequence[Words]) -> str | None:
    """The default task comes last, since it often runs a linter too."""
    rakefile = "\n".join(text_of(root / name) for name in _RAKEFILES)
    if not rakefile.strip():
        return None
    if _says(said, "rake test") or _TEST_TASK.search(rakefile):
        return "rake test"
    if _says(said, "rake spec"):
        return "rake spec"
    return "rake" if ("rake",) in said else None
