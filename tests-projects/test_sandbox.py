"""`do` in the sandbox, with no settings."""

import io
import json
import tarfile

import pytest

from harness.changes import REVIEW
from harness.confining import allow_confining, web_server


@pytest.fixture(autouse=True)
def bubblewrap(sandbox):
    allow_confining(sandbox)


def do(project, **move):
    project.agents.on("implement", **move)
    project.agents.on("review", say=REVIEW)
    result = project.ok("do", "Add the change", "--json")
    assert project.ok("runs", "show", str(result.json["run"]), "--json").json["confined"] is True
    assert [step for step in project.agents.steps() if step != "stage"] == ["implement", "review"], result.err
    return result


def publish(registry, name, source):
    manifest, archive = {"name": name, "version": "1.0.0"}, io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, text in {"package.json": json.dumps(manifest), "index.js": source}.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    versions = {"1.0.0": {**manifest, "dist": {"tarball": f"{registry.url}{name}.tgz"}}}
    listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    registry.files |= {f"/{name}": json.dumps(listing).encode(), f"/{name}.tgz": archive.getvalue()}


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"], ids=["by a forwarded port", "through the proxy"])
def test_a_new_dependency_comes_from_the_users_own_registry(sandbox, host):
    del sandbox.env["ALL_PROXY"]
    manifest = {"name": "app", "scripts": {"test": "node test.js"}}
    project = sandbox.repo(files={"package.json": json.dumps(manifest), "test.js": "", ".gitignore": "node_modules\n"})
    with web_server(host) as registry:
        publish(registry, "answer", "module.exports = 42")
        sandbox.folder("home").write({".npmrc": f"registry={registry.url}\nupdate-notifier=false\naudit=false\n"})
        test = "require('node:assert').equal(require('answer'), 42)\n"
        do(project, write={"test.js": test}, shell="npm pkg set dependencies.answer=1.0.0")
    assert "/answer.tgz" in registry.seen
