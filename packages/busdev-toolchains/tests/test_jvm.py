"""Maven and Gradle, without a JVM. tests-projects runs the real tools."""

import os
import subprocess
import zipfile
from pathlib import Path

import pytest

from busdev_toolchains import guess_checks, toolchains
from busdev_toolchains.reports import Case, Collection, command_for, lacks_a_name, prepare, read_report
from busdev_toolchains.syntax import mutants

MAVEN = toolchains()["maven"]
GRADLE = toolchains()["gradle"]
FAILURE = """<testsuite name="a.SumTest" tests="1" failures="1">
<testcase classname="a.SumTest" name="adds()"><failure message="expected 2">AssertionError: expected 2
\tat org.junit.Assert.fail(Assert.java:89)
\tat a.SumTest.adds(SumTest.java:5)</failure></testcase></testsuite>"""
TEST_FILE = "core/src/test/java/a/SumTest.java"
WRAPPERS = {
    "mvnw": ("pom.xml", "org.apache.maven.wrapper.MavenWrapperMain", "core/target/surefire-reports"),
    "gradlew": ("build.gradle", "-Dorg.gradle.appname=gradlew", "core/build/test-results/test"),
}
FAILING_TESTS = "* What went wrong:\nExecution failed for task ':core:test'.\n> There were failing tests.\n\n"
SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <localRepository>${user.home}/artifacts</localRepository>
  <!-- <password>old-secret</password> -->
  <proxies><proxy><password>proxy-secret</password></proxy></proxies>
  <servers>
    <server><id>inside</id><password>for-installing</password></server>
    <server><id>releases</id><password>publishing-secret</password></server>
  </servers>
  <mirrors><mirror><id>inside</id><url>https://mirror.test/all</url></mirror></mirrors>
  <profiles><profile><properties><gpg.passphrase>gpg-secret</gpg.passphrase></properties></profile></profiles>
</settings>"""


def build(project, wrapper, output="", status=0, report=FAILURE, only=None, task="test"):
    """Run a wrapper whose JDK is a script, which prints `output` and writes `report`."""
    manifest, main, folder = WRAPPERS[wrapper]
    writes = f"cp report {folder}/TEST-a.SumTest.xml" if report else ""
    project.write(
        {
            manifest: "",
            f"core/{manifest}": "",
            TEST_FILE: "void adds() {}",
            f"{folder}/TEST-a.OldTest.xml": FAILURE.replace("SumTest", "OldTest"),
            wrapper: f'exec "$JAVA_HOME/bin/java" {main} "$@"',
            "jdk/bin/java": f'#!/bin/sh\necho "$JAVA_HOME $*" >called\n{writes}\ncat output\n'
            f"touch -c -t 203801010000 {folder}/TEST-a.SumTest.xml\nexit {status}",
            "output": output,
            "report": report,
        }
    )
    os.utime(project.root / folder / "TEST-a.OldTest.xml", (0, 0))
    for name in (wrapper, "jdk/bin/java"):
        (project.root / name).chmod(0o755)
    env = project.env | {"JAVA_HOME": str(project.root / "jdk")}
    collection = Collection(project.root.with_name("reports"), project.root, env, only)
    collection.folder.mkdir()
    done = subprocess.run(["sh", wrapper, task], cwd=project.root, env=env | prepare(collection), capture_output=True)
    return done.returncode, read_report(collection)


@pytest.mark.parametrize(
    ("wrapper", "output", "status", "command"),
    [
        ("mvnw", "", 0, "./mvnw test '-Dtest=a.SumTest#adds' -pl core -am"),
        ("gradlew", FAILING_TESTS, 1, "./gradlew -p core test --tests a.SumTest.adds"),
    ],
)
def test_a_wrapper_reports_this_runs_tests_and_fails_with_them(project, wrapper, output, status, command):
    code, report = build(project, wrapper, output, status)

    (case,) = report.cases
    assert (code, report.flaw) == (1, "")
    assert (case.id, case.file, case.outcome) == ("core/a.SumTest::adds", TEST_FILE, "failed")
    assert "SumTest.java:5" in case.message and "org.junit" not in case.message
    assert command_for(case).startswith(command)
    assert (project.root / "called").read_text().startswith(f"{project.root}/jdk ")


@pytest.mark.parametrize(
    ("wrapper", "output", "status", "flaw"),
    [
        ("mvnw", "[ERROR] Failed to execute goal a:checkstyle: 3 violations\n", 1, "3 violations"),
        ("mvnw", "[ERROR] The forked VM terminated without properly saying goodbye\n", 0, "crashed"),
        ("mvnw", "", 1, "not for a test"),
        ("mvnw", "[INFO] web .. SKIPPED\n[ERROR] Failed to execute goal a:b: There are test failures", 1, "modules"),
        ("gradlew", f"{FAILING_TESTS}* What went wrong:\nExecution failed for task ':lint'.\n", 1, ":lint"),
    ],
)
def test_a_failed_test_does_not_explain_another_failure(project, wrapper, output, status, flaw):
    assert flaw in build(project, wrapper, output, status)[1].flaw


def test_tests_with_one_name_are_told_apart(project):
    twice = FAILURE.replace("</testsuite>", '<testcase classname="a.SumTest" name="adds()"/></testsuite>')
    _, report = build(project, "gradlew", FAILING_TESTS, 1, twice)
    assert [case.outcome for case in report.cases] == ["failed", "passed"]


def test_maven_fails_for_tests_whose_reports_are_elsewhere(project):
    code, report = build(project, "mvnw", "[ERROR] There are test failures.\n", report="")
    assert code == 1 and report.flaw


@pytest.mark.parametrize(
    ("wrapper", "output"),
    [
        ("mvnw", "[ERROR] {}:[3,9] cannot find symbol\n[ERROR] Failed to execute goal a:b: Compilation failure\n"),
        ("gradlew", "{}:3: error: cannot find symbol\n* What went wrong:\n> Compilation failed\n"),
    ],
)
def test_a_file_that_does_not_compile_is_a_case(project, wrapper, output):
    _, report = build(project, wrapper, output.format(project.root / TEST_FILE), 1, report="")
    assert ([(case.id, case.outcome) for case in report.cases], report.flaw) == ([(TEST_FILE, "unloaded")], "")


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_linter_has_no_report(project, wrapper):
    assert build(project, wrapper, status=3, report="", task="lint") == (3, None)


@pytest.mark.parametrize(
    ("name", "runner", "selection"),
    [
        ("adds", "mvn test", "a.SumTest#adds"),
        ("adds(int)[1]", "mvn test", "a/SumTest*"),
        ("displayed", "mvn test", "a/SumTest*"),
        ("adds", "mvn verify", ""),
    ],
)
def test_maven_selects_a_method_only_where_that_is_sure(project, name, runner, selection):
    build(project, "mvnw", only=[Case(f"core/a.SumTest::{name}", TEST_FILE, "passed", runner=runner)])
    assert (project.root / "called").read_text().partition("-Dtest=")[2].partition(" ")[0] == selection


def test_gradles_selection_is_part_of_the_script_by_which_a_configuration_is_cached(project):
    build(project, "gradlew", only=[Case("core/a.SumTest::adds", TEST_FILE, "passed", runner="./gradlew")])
    script = Path((project.root / "called").read_text().partition("--init-script ")[2].strip())
    assert "['a.SumTest.adds']" in script.read_text()


@pytest.mark.parametrize(
    ("message", "lacks"),
    [("java.lang.NoSuchMethodException: a.Sum.add()", True), ("AssertionError: no java.lang.NoSuchMethodError", False)],
)
def test_a_name_that_reflection_misses(message, lacks):
    assert lacks_a_name(Case("a.B::c", "", "failed", message, "gradle")) is lacks


@pytest.mark.parametrize(
    ("files", "start", "line"),
    [
        ({"pom.xml": ""}, ".", "mvn -B test"),
        ({"pom.xml": "", "mvnw": ""}, ".", "bash ./mvnw -B test"),
        ({"pom.xml": "<module>a</module>", "a/pom.xml": ""}, "a", "mvn -B -f ../pom.xml -pl a -am test"),
        ({"pom.xml": "", "a/pom.xml": ""}, "a", "mvn -B test"),
        ({"gradlew": "", "a/build.gradle.kts": ""}, "a", "bash ../gradlew --no-daemon test"),
    ],
)
def test_the_test_command(project, files, start, line):
    project.write({".git/HEAD": "", **files})
    assert f'exec {line} "$@"' in guess_checks(project.root / start).checks[0].text


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_mavens_settings_keep_only_the_login_for_installing(project, start):
    project.write({".m2/settings.xml": start + SETTINGS})
    env = {"HOME": str(project.root)}

    (installing,) = MAVEN.without_other_logins(env, ["mirror.test"]).values()
    (checking,) = MAVEN.without_other_logins(env, []).values()

    assert b"for-installing" in installing and b"secret" not in installing and b"<proxies" not in installing
    assert b"<url>https://mirror.test/all" in checking and b"<password" not in checking
    assert project.root / "artifacts" in MAVEN.cache_folders(env)


def test_mavens_settings_that_cannot_be_read_show_nothing(project):
    project.write({".m2/settings.xml": SETTINGS[:-5]})
    assert list(MAVEN.without_other_logins({"HOME": str(project.root)}, []).values()) == [b"<settings/>"]


def test_gradles_properties_keep_their_names_and_no_login(project):
    text = "org.gradle.jvmargs = -Xmx2g\r\nnexus=abc\\\r\n  def\r\n# old=1\r\nsystemProp.https.proxyHost=p\r\nci: true"
    project.write({".gradle/gradle.properties": text, ".gradle/init.d/a.gradle": "password 'x'"})
    env = {"HOME": str(project.root)}

    assert list(GRADLE.without_other_logins(env, []).values()) == [b"org.gradle.jvmargs=-Xmx2g\nnexus=\nci=true\n"]
    assert [file.name for file in GRADLE.registry_settings(env)] == ["gradle.properties"]


@pytest.mark.parametrize(
    ("toolchain", "name", "text"),
    [
        (
            MAVEN,
            "pom.xml",
            "<url>https://no.test</url><repository><url>\n https://yes.test/a </url></repository>"
            "<distributionManagement><repository><url>https://no.test</url></repository></distributionManagement>",
        ),
        (
            GRADLE,
            "build.gradle.kts",
            'publishing { repositories { maven("https://no.test") } }\nval home = "https://no.test"\n'
            'repositories {\n// maven("https://no.test")\nmaven { url = uri("https://yes.test/a") } }',
        ),
        (GRADLE, "gradle-wrapper.properties", "#distributionUrl=https://no.test\ndistributionUrl=https\\://yes.test/a"),
    ],
)
def test_only_registries_to_install_from_are_named(toolchain, name, text):
    assert list(toolchain.registry_urls(Path(name), text)) == ["https://yes.test/a"]


def test_the_public_registry_is_read_from_what_a_wrapper_has_fetched(tmp_path):
    jar = tmp_path / ".m2/wrapper/dists/apache-maven-3/abc/lib/maven-model-builder-3.jar"
    jar.parent.mkdir(parents=True)
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("org/apache/maven/model/pom-4.0.0.xml", "https://licence.test <url>https://central.test/2")
    assert MAVEN.public_hosts({"HOME": str(tmp_path)}) == ["central.test"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "A.java",
            "class A {\n  int fee(int n) {\n    note(n);\n    if (n > 9) return n - 2;\n    return 0;\n}}\n",
        ),
        ("A.kt", 'fun fee(n: Int): Int {\n    note(n)\n    if (n > 9) return n - 2\n    val s = ""\n    return 0\n}\n'),
    ],
)
def test_java_and_kotlin_have_every_kind_of_mutant(path, text):
    found = {mutant.description: mutant.content for mutant in mutants({}, {path: text.encode()}, [path], 50)}

    assert b"{ if (true) return 0;" in found["emptied the body of fee"]
    assert b"if (false) { note(n)" in found["dropped a statement"]
    assert {"changed `>` to `<=`", "changed `-` to `+`", "changed `9` to `10`"} < found.keys()


@pytest.mark.parametrize(
    ("name", "value", "is_shown"),
    [
        ("forge.pat", "abc123", False),
        ("chat.webhook", "https://chat.test/abc123", False),
        ("project.build.sourceEncoding", "UTF-8", True),
        ("jdk8", "/opt/jdk-8", True),
    ],
)
def test_a_property_is_shown_only_if_it_cannot_be_a_login(project, name, value, is_shown):
    settings = f"<settings><properties><{name}>{value}</{name}></properties></settings>"
    project.write({".m2/settings.xml": settings, ".gradle/gradle.properties": f"{name}={value}"})

    for toolchain in (MAVEN, GRADLE):
        (shown,) = toolchain.without_other_logins({"HOME": str(project.root)}, []).values()
        assert (value in shown.decode()) is is_shown


@pytest.mark.parametrize(
    ("files", "tasks"),
    [
        ({"build.gradle.kts": 'kotlin("multiplatform")\nkotlin {\n  jvm()\n  js()\n}'}, "jvmTest"),
        ({"lib/build.gradle": "id 'a.multiplatform'\nkotlin {\n  jvm('desktop') {}\n}"}, "desktopTest"),
        ({"a/b/build.gradle.kts": "id(shared)\n", "a/b/src/jvmTest/A.kt": "", "c/src/test/A.kt": ""}, "jvmTest test"),
        ({"build.gradle.kts": 'kotlin("jvm")\n// jvm()\nkotlin { jvmToolchain(21) }'}, "test"),
    ],
)
def test_kotlin_multiplatform_is_tested_on_its_jvm_targets(project, files, tasks):
    project.write({"settings.gradle": "", **files})
    assert GRADLE.test_command(project.root, []).line == f'gradle --no-daemon {tasks} "$@"'
    assert f'fetch.gradle" {tasks}\n' in GRADLE.install(project.root).line
