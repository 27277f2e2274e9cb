"""The manual's example of a toolchain is installed as a package of its own, and runs the real Bats."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from harness.changes import REVIEW
from harness.confining import allow_confining
from projects import Change, Recipe
from support.bootstrap import ROOT, conda_programs

EXAMPLE = ROOT / "docs/example-toolchain"


def bats(name, number):
    return {f"test/{name}.bats": f'@test "{name}" {{\n  [ "$(sh answer.sh)" = {number} ]\n}}\n'}


@pytest.fixture
def recipe(sandbox):
    sandbox.env["PATH"] += f":{conda_programs('bats', 'bats-core').resolve()}"
    for name in ("mktemp", "mkfifo", "nl", "ps", "uniq"):
        (sandbox.bin / name).symlink_to(shutil.which(name))
    files = {"answer.sh": "echo 0\n"} | bats("broken_before", 7)
    return Recipe("example-toolchain", ":", ":", Change(), Change(), Change(), files, {})


def test_the_example_gives_a_named_proof_and_a_known_failure(sandbox, project, tmp_path):
    site = tmp_path / "site"
    uv = shutil.which("uv", path=os.environ["PROJECT_TOOLS"])
    subprocess.run([uv, "pip", "install", "-q", "--python", sys.executable, "--target", site, EXAMPLE], check=True)
    allow_confining(sandbox)
    project.agents.on("implement", write={"answer.sh": "echo 42\n"} | bats("gives_answer", 42))
    project.agents.on("review", say=REVIEW)

    out, err = project.spawn("do", "Give the answer", "--json", env={"PYTHONPATH": str(site)}).communicate()

    made = json.loads(out)
    assert (made["status"], made["evidence"]) == ("delivered", "proven"), err
    assert made["proving_tests"] == ["gives_answer.bats::gives_answer"]
    assert made["known_failures"] == ["broken_before.bats::broken_before"]


def test_the_example_has_at_most_60_lines():
    assert sum(len(file.read_text().splitlines()) for file in EXAMPLE.iterdir() if file.is_file()) <= 60
