"""With no CI and no settings, each ecosystem's own files lead to its test command."""

import pytest

from busdev_toolchains import guess_checks

_TEST_PROJECT = '<Project><ItemGroup><PackageReference Include="xunit" /></ItemGroup></Project>'
PROJECTS = {
    "bun test": {"bun.lock": "{}", "package.json": "{}", "a.test.ts": ""},
    "bun run test": {"bun.lock": "{}", "package.json": '{"scripts": {"test": "vitest run"}}'},
    "deno test": {"deno.json": "{}", "a_test.ts": ""},
    "deno task test": {"deno.json": '{"tasks": {"test": "deno test -A"}}'},
    "mvn test": {"pom.xml": "<project/>"},
    "gradle test": {"build.gradle.kts": "plugins { java }\n"},
    "dotnet test ./App.sln": {"App.sln": 'Project = "Unit", "Unit/Unit.csproj"\n', "Unit/Unit.csproj": _TEST_PROJECT},
    "bundle exec rspec": {"Gemfile": 'gem "rspec"\n', "spec/a_spec.rb": ""},
    "bundle exec rake test": {"Gemfile": "", "Rakefile": "Rake::TestTask.new\n", "test/a_test.rb": ""},
    "composer run-script test": {"composer.json": '{"scripts": {"test": "phpunit"}}'},
    "mix test": {"mix.exs": ""},
    "ctest .cmake-cache": {"CMakeLists.txt": "project(app C)\nenable_testing()\n"},
    "just test": {"justfile": "test:\n    ./verify\n"},
    "task test": {"Taskfile.yml": "version: '3'\ntasks:\n  test: ./verify\n"},
    "mise run test": {"mise.toml": '[tasks.test]\nrun = "./verify"\n'},
}


@pytest.mark.parametrize("command", PROJECTS)
def test_the_check_runs_the_projects_own_command_and_fails_with_it(project, command):
    project.write(PROJECTS[command])
    check = guess_checks(project.root).checks[0]
    program = command.split()[0]
    project.write({"stubs/cmake": "#!/bin/sh\n", f"stubs/{program}": f'#!/bin/sh\necho {program} "$@"\nexit 7\n'})
    for stub in (project.root / "stubs").iterdir():
        stub.chmod(0o755)
    project.env["PATH"] = f"{project.root}/stubs:/usr/bin:/bin"

    result = project.run("sh", "-c", check.text)

    assert (check.name, result.returncode) == ("test", 7), result.stderr
    assert [word for word in result.stdout.split() if not word.startswith("-")] == command.split()


def test_a_makefile_gives_way_where_ci_tests_in_cmakes_build_folder(project):
    project.write(PROJECTS["ctest .cmake-cache"] | {"Makefile": "test:\n\t./demo\n"})
    assert guess_checks(project.root).checks[0].tool == "make"
    project.write({".gitlab-ci.yml": "a:\n  script: [cd build, cmake .., make test]\n"})
    assert guess_checks(project.root).checks[0].tool == "ctest"
