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


def test_a_question_is_answered_in_the_same_session(repo, model, runtime):
    repo.script("test", TEST_SCRIPT)
    repo.commit({"tests/a_test.sh": "true\n"}, "Add the check")
    model.on("implement", {"text": "I looked around.\n\n**QUESTION:** Formal or not?"})
    model.on("review", {"text": REVIEW})
    result = repo.run("do", "Add a greeting", "--json")
    assert (result.code, result.json["question"]) == (3, {"kind": "question", "text": "Formal or not?"})

    model.on("implement", writing("greeting"), {"text": "I wrote the greeting."})
    assert repo.ok("revise", "Quite formal", "--json").json["status"] == "delivered"
    # Only the session has what the agent said before its question.
    assert "I looked around." in model.last("implement") and "Quite formal" in model.last("implement")
