"""Tools in the hidden home work in the sandbox."""

import base64
import hashlib

from harness.changes import TEST_SCRIPT, ready
from harness.confining import allow_confining

# As asdf's does, it takes the version from the nearest `.tool-versions`.
SHIM = """#!/bin/sh
folder=$PWD
while [ -n "$folder" ] && [ ! -f "$folder/.tool-versions" ]; do folder=${folder%/*}; done
read -r name version < "$folder/.tool-versions"
exec "${0%/shims/*}/installs/$name/$version/bin/$name"
"""


def test_a_shim_starts_the_version_that_an_ignored_file_chooses(sandbox, repo):
    allow_confining(sandbox)
    programs = {"shims/tool": SHIM, "installs/tool/2/bin/tool": "#!/bin/sh\necho two\n"}
    manager = sandbox.folder("home/opt/manager")
    manager.write(programs)
    for name in programs:
        (manager / name).chmod(0o755)
    sandbox.env["PATH"] += f":{manager.root}/shims"
    ready(repo, {".gitignore": ".tool-versions\n"})
    repo.script("test", f'test "$(tool)" = two || exit 1\n{TEST_SCRIPT}')
    repo.commit({".tool-versions": "tool 2\n"})

    result = repo.ok("do", "Add a greeting", "--sandbox", "require")

    assert repo.agents.steps() == ["implement", "review"]
    assert "warning" not in result.err


def test_the_projects_own_environments_of_hatch_and_pipenv_are_shown(sandbox, repo, agents):
    allow_confining(sandbox)
    repo.commit({"pyproject.toml": "", "Pipfile": ""})
    mark = base64.urlsafe_b64encode(hashlib.sha256(bytes(repo.root)).digest()).decode()[:8]
    files = {
        f"hatch/env/virtual/app/{mark}/test/name": "hatch\n",
        "hatch/env/virtual/other/12345678/test/name": "other\n",
        "virtualenvs/app-1/.project": str(repo.root),
        "virtualenvs/app-1/name": "pipenv\n",
        "virtualenvs/other-1/name": "other\n",
    }
    sandbox.folder("home/.local/share").write(files)
    log = agents.folder / "log"
    agents.on("work", shell=f"cd ~/.local/share; cat hatch/env/virtual/*/*/*/name virtualenvs/*/name > {log}")

    repo.ok("work", "--sandbox", "require")

    assert log.read_text().split() == ["hatch", "pipenv"]
