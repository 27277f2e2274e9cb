"""Ruby, PHP and Elixir, as far as no tool of theirs is needed."""

import gzip
import json
import zlib
from types import SimpleNamespace

import pytest

from busdev_toolchains import ToolchainError, elixir, guess_checks, php, ruby
from busdev_toolchains.reports import Case, lacks_a_name
from busdev_toolchains.syntax import mutants

GEM = {"Gemfile": "gemspec\n", "test/a_test.rb": ""}
SPECS = {"Gemfile": 'gem "rspec"\n', "spec/a_spec.rb": ""}
PHPUNIT = {"require-dev": {"phpunit/phpunit": "^9"}}


def composer(**manifest):
    return {"composer.json": json.dumps(manifest), "phpunit.xml.dist": ""}


def ci(*lines):
    return {".gitlab-ci.yml": f"check:\n  script: {json.dumps(lines)}\n"}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (SPECS, 'bundle exec rspec "$@"'),
        (SPECS | ci("bundle exec rspec --tag fast --profile"), 'bundle exec rspec --tag fast "$@"'),
        ({".rspec": "", "spec/a_spec.rb": ""}, 'exec rspec "$@"'),
        (GEM | {"Rakefile": "\ufeffRake::TestTask.new do |t|\r\nend\r\n"}, "bundle exec rake test\n"),
        (GEM | {"Rakefile": "Rake::TestTask.new(:unit)"} | ci("bundle exec rake"), "bundle exec rake\n"),
        (GEM | SPECS | {"Rakefile": "load 'tasks'"} | ci("bundle exec rake test"), "bundle exec rake test\n"),
        (GEM | {"bin/rails": "", "config/application.rb": ""}, 'bin/rails test "$@"'),
        (GEM, "bundle exec ruby -Ilib -Itest -Ispec -e"),
        ({"Gemfile": 'gem "minitest"', "spec/a_spec.rb": ""}, "bundle exec ruby"),
        ({"Gemfile": 'gem "jekyll"', "test/a.js": "", "package.json": '{"scripts": {"test": "jest"}}'}, "npm"),
        (composer(**PHPUNIT, scripts=[]), 'vendor/bin/phpunit "$@"'),
        (composer(scripts={"test": "phpunit"}), 'composer run-script --no-interaction --timeout=0 test -- "$@"'),
        (composer(scripts={"test": ["@lint", "phpunit"]}) | ci("composer test"), "composer run-script"),
        (
            composer(**PHPUNIT, scripts={"test": "phpcs"}) | ci("vendor/bin/phpunit --exclude-group net --testdox"),
            'vendor/bin/phpunit --exclude-group net "$@"',
        ),
        ({"mix.exs": ""} | ci("mix deps.get", "mix test --exclude slow --cover"), 'mix test --exclude slow "$@"'),
    ],
)
def test_the_projects_own_test_command_is_found(project, files, line):
    project.write(files)

    assert line in guess_checks(project.root).checks[0].text


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        ({"Gemfile": 'gem "rubocop"'} | ci("bundle exec rubocop -P"), ['exec bundle exec rubocop -P "$@"']),
        ({"Gemfile": 'gem "rubocop"'} | ci("bundle exec rubocop -A"), []),
        (
            {"composer.json": '{"require-dev": {"squizlabs/php_codesniffer": "*"}, "scripts": {"cs": "phpcs src"}}'}
            | ci("composer cs"),
            ['exec vendor/bin/phpcs src "$@"'],
        ),
        (ci("mix format --check-formatted"), ['exec mix format --check-formatted "$@"']),
        (ci("mix format"), []),
    ],
)
def test_a_linter_is_taken_if_it_changes_no_file(project, files, lines):
    project.write(files)

    assert [check.text.splitlines()[-1] for check in guess_checks(project.root).checks] == lines


def test_a_broken_composer_file_is_named(project):
    project.write({"composer.json": "{"})

    with pytest.raises(ToolchainError, match=r"composer\.json is not valid JSON"):
        guess_checks(project.root)


@pytest.mark.parametrize(
    ("runner", "message", "lacks"),
    [
        ("rspec", "NoMethodError: undefined method 'twice' for module App", True),
        ("minitest", "NoMethodError: undefined method `size' for nil:NilClass", False),
        ("phpunit", 'Error: Class "App\\Sums" not found', True),
        ("phpunit", "Error: Call to a member function size() on null", False),
        ("mix test", "** (FunctionClauseError) no function clause matching in App.fee/1", True),
        ("mix test", "Assertion with == failed", False),
    ],
)
def test_a_missing_name_is_told_from_a_fault(runner, message, lacks):
    assert lacks_a_name(Case("a", "a", "failed", message, runner)) is lacks


@pytest.mark.parametrize(
    ("path", "text", "emptied"),
    [
        ("a.rb", "def fee(n)\n  @notes.add(n)\n  return n - 2 if n > 10\n  0\nend\n", "def fee(n)\n  nil\nend"),
        (
            "a.php",
            "<?php\ndeclare(strict_types=1);\nfunction fee(int $n): int {\n  $notes->add($n);\n"
            "  $this->logger->info($n);\n  if ($n > 10) { return $n - 2; }\n  return 0;\n}\n",
            "int { return 0;",
        ),
        (
            "a.ex",
            '@doc "iex> 1 < 2"\ndef fee(n) do\n  note(n)\n  if n > 10, do: n - 2, else: 0\nend\n',
            "do if(Function.identity(true), do: nil, else: (",
        ),
    ],
)
def test_each_language_has_every_kind_of_mutant(path, text, emptied):
    found = mutants({}, {path: text.encode()}, [path], 50)

    assert emptied in found[0].content.decode()
    assert sorted(mutant.description for mutant in found[1:]) == [
        "changed `-` to `+`",
        "changed `0` to `1`",
        "changed `10` to `11`",
        "changed `2` to `3`",
        "changed `>` to `<=`",
        "dropped a statement",
    ]
    # A file that does not parse has none.
    assert all(mutants({}, {path: mutant.content}, [path]) for mutant in found)


def test_only_the_login_for_a_registry_in_use_is_shown(project):
    kept = 'BUNDLE_JOBS: "4"\nBUNDLE_BUILD__PG: "--x"\nBUNDLE_MY___GEMS__EXAMPLE: "me:used"\n'
    logins = {"http-basic": {"my-gems.example": "used", "other.example": "secret"}}
    project.write(
        {
            ".bundle/config": f'{kept}BUNDLE_OTHER__EXAMPLE: "secret"\nBUNDLE_HTTPS://OTHER__EXAMPLE/A/: "secret"\n',
            ".composer/config.json": json.dumps({"config": logins}),
        }
    )
    env = {"HOME": str(project.root)}

    [bundler] = ruby.without_other_logins(env, ["my-gems.example"]).values()
    [settings] = php.without_other_logins(env, ["my-gems.example"]).values()

    assert bundler.decode() == kept
    assert json.loads(settings) == {"config": {"http-basic": {"my-gems.example": "used"}}}


@pytest.mark.parametrize(
    ("toolchain", "shown", "secret"),
    [
        (ruby, ".gem/gems", ".gem/credentials"),
        (php, ".composer/vendor", ".composer/auth.json"),
        (elixir, ".mix", ".hex/hex.config"),
    ],
)
def test_the_home_shows_what_is_installed_and_no_key(tmp_path, toolchain, shown, secret):
    paths = toolchain.home_files({"HOME": str(tmp_path), "GEM_HOME": str(tmp_path / ".gem")})

    assert tmp_path / shown in paths
    assert not any(map((tmp_path / secret).is_relative_to, paths))


def test_the_public_hosts_are_read_from_the_tools(project):
    project.write(
        {
            "bin/ruby": "",
            "lib/ruby/3.4.0/rubygems/defaults.rb": 'DEFAULT_HOST = "https://gems.example"',
            "bin/composer": "'type' => 'composer',\n'url' => 'https://php.example',"
            "$url = 'https://api.forge.example/repos/'",
        }
    )
    for program in project.root.glob("bin/*"):
        program.chmod(0o755)
    module = project.root / ".mix/archives/hex-2/hex-2/ebin/Elixir.Hex.Repo.beam"
    module.parent.mkdir(parents=True)
    module.write_bytes(gzip.compress(b"LitT\0\0\0\1\0\0\0\1" + zlib.compress(b"https://repo.hex.example\0") + b"rest"))
    env = {"HOME": str(project.root), "PATH": str(project.root / "bin")}

    assert list(ruby.public_hosts(env)) == ["gems.example"]
    assert list(php.public_hosts(env)) == ["php.example"]
    assert list(elixir.public_hosts(env)) == ["repo.hex.example"]


def test_a_checkout_keeps_the_builds_of_elixir_dependencies_alone(project):
    project.write({"mix.exs": "", "deps/plug/mix.exs": "", "_build/test/lib/plug/a": "", "_build/test/lib/app/a": ""})
    installs = [path.name for path in project.root.iterdir() if elixir.checkout.is_install(path)]

    elixir.checkout.finish(SimpleNamespace(target=project.root), installs, [])

    assert sorted(installs) == ["_build", "deps"]
    assert [path.name for path in project.root.glob("_build/test/lib/*")] == ["plug"]


def test_a_checkout_gets_bundlers_gems_and_settings_but_no_login(project):
    kept = 'BUNDLE_PATH: "vendor/bundle"\n'
    project.write(
        {".bundle/config": f'{kept}BUNDLE_GEMS__EXAMPLE: "secret"\n', "vendor/bundle/ruby/3.1.0/specifications/a": ""}
    )
    checkouts = SimpleNamespace(
        target=project.root, moves=SimpleNamespace(apply=str), replace_text=lambda path, text: path.write_text(text)
    )

    ruby.checkout.finish(checkouts, [], [".bundle"])

    assert ruby.checkout.is_install(project.root / "vendor/bundle")
    assert (project.root / ".bundle/config").read_text() == kept


@pytest.mark.parametrize("is_named", [False, True])
def test_of_composers_urls_only_a_registry_is_opened(tmp_path, is_named):
    listed = {"a": {"type": "composer", "url": "https://yes.test"}, "b": {"type": "vcs", "url": "https://no.test"}}
    manifest = {"funding": [{"url": "https://no.test"}], "repositories": listed if is_named else [*listed.values()]}

    assert php.registry_urls(tmp_path, json.dumps(manifest)) == ["https://yes.test"]
    assert php.registry_urls(tmp_path, "") == []
