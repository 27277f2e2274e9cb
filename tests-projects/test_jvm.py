"""Maven and Gradle get their dependencies in the sandbox: through its proxy, or from what the user has fetched."""

import http.server
import shutil
import subprocess
import threading
from urllib.parse import urlsplit

import pytest

from ecosystems import java, maven
from harness.changes import REVIEW
from harness.confining import allow_confining
from support.bootstrap import conda_programs

pytestmark = pytest.mark.on_demand

REGISTRY = "http://registry.test/"
BUILD = f"""plugins {{ id 'java' }}
repositories {{ maven {{ url = '{REGISTRY}'; allowInsecureProtocol = true }} }}
dependencies {{ testImplementation 'junit:junit:4.x' }}
"""
SOURCES = java.code(one=1) | java.junit4("keeps_one", "one()", 1) | {".gitignore": "target/\nbuild/\n.gradle/\n"}
PROJECTS = {"maven": SOURCES | {"pom.xml": maven.POM}, "gradle": SOURCES | {"build.gradle": BUILD}}


class Mirror(http.server.SimpleHTTPRequestHandler):
    """The user's proxy, which answers for the registry with Debian's repository."""

    def translate_path(self, path):
        self.server.seen.append(path)
        return str(maven.REPOSITORY) + urlsplit(path).path

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=PROJECTS)
def tool(request, sandbox, proxy):
    allow_confining(sandbox)
    packages = (request.param, "openjdk=21")
    programs = conda_programs("-".join(packages).replace("=", ""), *packages).resolve()
    for name in java.SHELL_PROGRAMS:
        (sandbox.bin / name).symlink_to(shutil.which(name))
    del sandbox.env["ALL_PROXY"]
    sandbox.env |= {
        "PATH": f"{sandbox.env['PATH']}:{programs}",
        "JAVA_HOME": str(programs.parent / "lib/jvm"),
        "JAVA_TOOL_OPTIONS": maven.OPTIONS.replace("{folder}/home", str(sandbox.home)),
        "GRADLE_USER_HOME": str(sandbox.home / ".gradle"),
        "http_proxy": f"http://127.0.0.1:{proxy.server_port}",
    }
    sandbox.folder("home").write({".m2/settings.xml": maven.SETTINGS.format(REGISTRY)})
    return request.param


def test_the_set_up_fetches_what_the_checks_need_through_the_proxy(sandbox, proxy, tool):
    project = sandbox.repo(files=PROJECTS[tool])
    project.agents.on("implement", write={"README.md": "Numbers.\n"})
    project.agents.on("review", say=REVIEW)

    result = project.run("do", "Describe the project", "--json")

    assert (result.json["status"], result.json["known_failures"]) == ("delivered", []), result.err
    assert "http://registry.test:80/junit/junit/4.x/junit-4.x.jar" in proxy.seen
    assert not [path for cache in (".m2", ".gradle") for path in (sandbox.home / cache).rglob("junit*.jar")]


@pytest.mark.parametrize("tool", ["gradle"], indirect=True)
def test_gradle_uses_what_the_user_has_fetched(sandbox, proxy, tool):
    project = sandbox.repo(files=PROJECTS[tool])
    through_proxy = ["-Dhttp.proxyHost=127.0.0.1", f"-Dhttp.proxyPort={proxy.server_port}"]
    subprocess.run(["gradle", "--no-daemon", *through_proxy, "test"], cwd=project.root, env=sandbox.env, check=True)
    proxy.seen.clear()
    project.script("test", "gradle test")

    assert "the sandbox did not let" not in project.ok("check").err
    assert proxy.seen == []
    assert project.ok("runs", "show", "1", "--json").json["confined"] is True
