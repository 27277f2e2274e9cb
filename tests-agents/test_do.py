"""`do` and its answers, with a real CLI."""

from harness.changes import REVIEW, TEST_SCRIPT, branches, feature


def writing(name):
    files = (f"echo '{text.strip()}' > {path}" for path, text in feature(name).items())
    return {"shell": " && ".join(["mkdir -p src", *files])}


def test_a_change_is_made_revised_in_the_same_session_and_accepted(repo, model, runtime):
    repo.script("test", TEST_SCRIPT)
    repo.commit({"tests/a_test.sh": "true\n"}, "Add the check")
    model.on("implement", writing("greeting"), {"text": "I wrote the greeting."})
    model.on("review", {"text": REVIEW})
    assert repo.ok("do", "Add a greeting", "--json").json["evidence"] == "proven"

    model.on("implement", writing("farewell"), {"text": "I wrote the farewell."})
    repo.ok("revise", "Add a farewell too")
    assert "I wrote the greeting." in model.last("implement") and "Add a farewell too" in model.last("implement")

    repo.ok("accept")
    assert [(repo / f"src/{name}.txt").exists() for name in ("greeting", "farewell")] == [True, True]
    assert (branches(repo), repo.status()) == ([], [])
