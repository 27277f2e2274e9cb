"""Each toolchain's real tool runs a small project through `do`: confined, with no settings and no script of ours."""

import os
import shutil

import pytest

from ecosystems import samples
from harness.changes import REVIEW
from harness.confining import allow_confining
from support.bootstrap import conda_programs

SLOW = ("dotnet", "gradle")


def marks(sample):
    return [pytest.mark.xdist_group(sample.name), *([pytest.mark.on_demand] if sample.name in SLOW else [])]


@pytest.fixture(params=[pytest.param(each, id=each.name, marks=marks(each)) for each in samples()])
def sample(request):
    return request.param


@pytest.fixture
def recipe(sample, sandbox, tmp_path):
    """The sample's programs are installed when a test first needs them."""
    links = tmp_path / "programs"
    links.mkdir()
    for name in sample.programs:
        found = shutil.which(name, path=os.environ["PROJECT_TOOLS"])
        assert found, f"{name} is not installed: .ci/run names the Debian package"
        (links / name).symlink_to(found)
    sandbox.env["PATH"] += f":{links}"
    if sample.conda:
        folder = conda_programs("-".join(sample.conda).replace("=", ""), *sample.conda)
        sandbox.env["PATH"] += f":{folder.resolve().parent / sample.conda_folder}"
    return sample.recipe()


@pytest.fixture
def do(sandbox, project):
    def do(change):
        allow_confining(sandbox)
        project.agents.on("implement", write=change)
        project.agents.on("review", say=REVIEW)
        return project.run("do", "Give the answer", "--json")

    return do


def names_only(ids, name):
    return len(ids) == 1 and name.replace("_", "") in ids[0].replace("_", "").lower()


def test_a_good_change_is_proven_by_its_test_and_a_known_failure_costs_nothing(do, project, sample):
    result = do(sample.code(one=1, answer=42) | sample.test("gives_answer", "answer()", 42))

    made = result.json
    assert (made["status"], made["evidence"]) == ("delivered", "proven"), result.err
    assert names_only(made["proving_tests"], "gives_answer"), made
    assert names_only(made["known_failures"], "broken_before"), made
    assert project.agents.steps() == ["implement", "review"]
    assert project.ok("runs", "show", str(made["run"]), "--json").json["confined"] is True


def test_a_regression_behind_a_known_failure_is_refused(do, project, sample):
    project.agents.on("fix", say="I found nothing to change.")

    result = do(sample.code(one=2, answer=0))

    assert (result.code, result.json["status"]) == (1, "failed"), result.err
    prompt = project.agents.calls("fix")[0].prompt.replace("_", "").lower()
    assert "keepsone" in prompt
    assert "review" not in project.agents.steps()


def test_the_test_of_a_new_function_proves_it_by_noticing_a_mutant(do, sample):
    result = do(sample.code(one=1, answer=0, twice=True) | sample.test("doubles_four", "twice(4)", 8))

    assert (result.json["status"], result.json["evidence"]) == ("delivered", "proven"), result.err
    assert names_only(result.json["proving_tests"], "doubles_four"), result.json
