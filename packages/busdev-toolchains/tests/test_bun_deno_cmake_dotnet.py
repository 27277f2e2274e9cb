"""What is guessed and kept for these toolchains. Their real tools run in tests-projects."""

import re

import pytest

from busdev_toolchains import ToolchainError, guess_checks, toolchains
from busdev_toolchains.reports import Collection, read_report
from busdev_toolchains.syntax import mutants

CMAKE = "project(a)\nenable_testing()\n"
OPTIONS = 'option(A_BuildTests "" OFF)\noption(A_NO_BUILD_TESTS "")'
XUNIT = '<Project><PackageReference Include="xunit" /></Project>'


def ci(*lines):
    return {".gitlab-ci.yml": "check:\n  script:\n" + "".join(f"    - {line}\n" for line in lines)}


def script(project, files):
    project.write(files)
    return next((check.text for check in guess_checks(project.root).checks if check.name == "test"), None)


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"bun.lock": "", "package.json": "{}", "src/a.test.ts": ""}, "exec bun test "),
        ({"bun.lockb": "", "package.json": '{"scripts": {"test": "vitest"}}', "a.test.ts": ""}, "exec bun run test "),
        (
            {"bun.lock": "", "package.json": '{"workspaces": ["a"]}', "a/package.json": '{"scripts": {"test": "x"}}'},
            "exec bun run --filter '*' test ",
        ),
        ({"deno.jsonc": '\ufeff{/* } */ "a": "//",\r\n"tasks": {"test": "deno test",}, // x\r\n}'}, "deno task test "),
        ({"deno.json": "", "a_test.ts": ""}, 'exec deno test "$@"'),
        ({"deno.json": "{}", "test.ts": "", **ci("deno test --allow-read=. --coverage")}, 'test --allow-read=. "$@"'),
        ({"deno.json": "{}", "a.test.ts": "", "package.json": '{"scripts": {"test": "jest"}}'}, "npm run test"),
        ({"CMakeLists.txt": CMAKE + OPTIONS}, "cache -DA_BuildTests=ON\n"),
        ({"CMakeLists.txt": CMAKE, **ci("cmake -B b -DX=1 -DCMAKE_C_COMPILER=cl", "cmake --build b")}, "cache -DX=1\n"),
        (
            {"CMakeLists.txt": "PROJECT(a)\nadd_subdirectory(test)", "test/CMakeLists.txt": "include(CTest)"},
            "cache/test ",
        ),
        ({"All.sln": "T.csproj", "A.sln": "", "t/T.csproj": XUNIT}, 'exec dotnet test ./All.sln "$@"'),
        ({"src/A.slnx": "A.Tests.csproj", "src/t/A.Tests.csproj": ""}, "exec dotnet test ./src/A.slnx "),
        ({"tests/a/A.csproj": XUNIT, "tests/b/B.csproj": XUNIT}, 'test ./tests/b/B.csproj "$@" || status=$?\n'),
        ({"A.csproj": XUNIT, "global.json": '"Microsoft.Testing.Platform"'}, "test --project ./A.csproj "),
    ],
)
def test_the_projects_own_test_command_is_found(project, files, line):
    assert line in script(project, files)


@pytest.mark.parametrize(
    "files",
    [
        {"bun.lock": "", "package.json": "{}", "node_modules/a/a.test.js": ""},
        {"deno.json": "{}", "mod.ts": ""},
        {"CMakeLists.txt": "project(a)\n# enable_testing()\n"},
        {"CMakeLists.txt": "enable_testing()\n"},
        {"A.sln": "A.csproj", "A.csproj": "<Project />"},
    ],
)
def test_a_project_without_tests_gets_no_check(project, files):
    assert script(project, files) is None


@pytest.mark.parametrize(("lock", "tool"), [("bun.lock", "bun"), ("deno.lock", "deno"), ("package-lock.json", "npm")])
def test_only_the_tool_that_wrote_the_lock_file_installs(project, lock, tool):
    project.write({"package.json": "{}", "deno.json": "{}", lock: ""})
    assert guess_checks(project.root).setup.tool == tool


def test_deno_settings_that_are_no_json_are_named(project):
    with pytest.raises(ToolchainError, match=r"deno\.json is not valid JSON"):
        script(project, {"deno.json": "{"})


def test_deno_gets_copies_of_the_npm_packages_that_the_project_uses(project):
    cached = {"@s/a/1.0.0": "{}", "@s/a/2.0.0": "{}", "b/1.0.0": '{"dependencies": {"c": "1", "../x": "1"}}'}
    cached |= {"c/1.0.0": '{"dependencies": {"b": "1"}}', "unused/1.0.0": "{}"}
    project.write({f"cache/npm/host/{place}/package.json": text for place, text in cached.items()})
    project.write({"deno.json": '["npm:@s/a@1", "npm:b"]', "deno.lock": '{"npm": {"@s/a@1.0.0_b@1.0.0": {}}}'})

    [found] = toolchains()["deno"].downloads({"DENO_DIR": str(project.root / "cache")}, [project.root])

    assert found.copied[::2] == ["host/@s/a/1.0.0/**/*", "host/b/1.0.0/**/*", "host/c/1.0.0/**/*"]


def test_nugets_sources_on_this_disk_are_found(project):
    sources = '<packageSources><add key="a" value="/feed" /><!-- <add value="/old" /> --></packageSources>'

    assert list(map(str, toolchains()["dotnet"].registry_folders(project.root, sources))) == ["/feed"]


@pytest.mark.parametrize(
    ("name", "file", "content", "hosts"),
    [
        ("bun", "bun", b"\0https://a.test/\0https://registry.example.org/\0", ["registry.example.org"]),
        ("deno", "deno", b"https://registry.example.org/ https://b.test/@std\n", ["registry.example.org", "b.test"]),
        ("dotnet", "sdk/9/NuGet.Configuration.dll", "https://c.test/v3/index.json".encode("utf-16"), ["c.test"]),
    ],
)
def test_the_public_registry_is_read_from_the_tool(project, name, file, content, hosts):
    project.write({name: "", file: ""})
    (project.root / name).chmod(0o755)
    (project.root / file).write_bytes(content)
    assert list(toolchains()[name].public_hosts({"PATH": str(project.root)})) == hosts


TRX = """\ufeff<TestRun xmlns="urn:trx">
<Results><UnitTestResult testId="1" testName="N.Sums.Adds(a: 1)" outcome="Failed" /></Results>
<TestDefinitions><UnitTest id="1"><TestMethod codeBase="/x/A.dll" className="N.Sums" name="Adds" /></UnitTest>
</TestDefinitions></TestRun>"""


@pytest.mark.parametrize(
    ("output", "others", "flaw"),
    [
        ("/x/B/b.cs(1,2): error CS0117: no 'f' [/x/B/B.csproj::TargetFramework=net8.0]", ["B"], ""),
        ("/x/B/B.csproj : error NU1101: no package [/x/All.sln]", ["B"], ""),
        ("/x/B.dll : error : Tests failed [/x/B/B.csproj]", [], "B.csproj failed, and named no test"),
        ("Test Run Aborted.", [], "the tests of a project crashed"),
        ("  expected a.cs(1,2): error CS0117: no 'f'", [], ""),
    ],
)
def test_a_failed_test_does_not_hide_what_befell_another_project_of_the_solution(project, output, others, flaw):
    run = {"results/report.trx": TRX, "stdout": f"{output}\r\n", "stderr": "", "status": "1\n"}
    project.write({f"dotnet/runs/1/{name}": text for name, text in run.items()})

    report = read_report(Collection(project.root, project.root, {}))

    assert ([case.id for case in report.cases], report.flaw) == (["A::N.Sums.Adds(a: 1)", *others], flaw)


BODY = "int fee(int n) {\n  note(n);\n  if (n > 10) return n - 2;\n  return 0;\n}\n"


@pytest.mark.parametrize(
    ("path", "text"), [("a.c", BODY), ("a.hpp", f"#pragma once\n{BODY}"), ("A.cs", f"class A {{\n{BODY}}}\n")]
)
def test_c_and_its_relatives_have_every_kind_of_mutant(path, text):
    found = mutants({}, {path: text.encode()}, [path], 5)

    kinds = ["emptied the body of fee", "changed `>` to `<=`", "changed `-` to `+`", "changed `10` to `11`"]
    assert [mutant.description for mutant in found] == [*kinds, "dropped a statement"]
    assert re.search(rb"\{ if \(.*\) return 0;", found[0].content)


@pytest.mark.parametrize(
    ("path", "text", "emptied"),
    [
        ("a.cc", "std::string f() { return g(); }", "return {};"),
        ("a.c", "void f(void) { g(); }", "return ;"),
        ("a.c", "char *f(void) { return g(); }", None),
        ("a.cc", "A::A() { g(); }", None),
        ("A.cs", "class A { async Task<bool> F() { return await G(); } }", "return false;"),
        ("A.cs", "class A { string F() => G(); }", '? "" : G();'),
        ("A.cs", "class A { B F() => G(); }", None),
    ],
)
def test_a_body_is_emptied_only_where_that_does_not_crash_its_caller(path, text, emptied):
    found = [each.content.decode() for each in mutants({}, {path: text.encode()}, [path]) if "body" in each.description]
    assert [emptied in each for each in found] == ([True] if emptied else [])
