import json

import pytest

from busdev_tasks import TaskError, check_batch, criteria_of, follow_review, record_review, settle, transition

COMPLETE = {"name": "a", "background": "b", "acceptance_criteria": ["c verify: `test`"], "design": "d", "plan": "p"}


def status_of(store, feature):
    return store.project().find("feature", feature).status


def test_checking_a_batch_writes_nothing(store):
    (document,) = check_batch(store, json.dumps([COMPLETE]))
    assert (document.fields["status"], criteria_of(document)[0].proofs) == ("todo", ("test",))
    assert list(store.root.iterdir()) == []


@pytest.mark.parametrize(
    ("fields", "lack"),
    [
        ({"design": "<!-- later -->"}, "design"),
        ({"template": "issue"}, "root_cause"),
        ({"qa": "- [ ] Which one?"}, "an answer to each question"),
        ({"acceptance_criteria": "It works."}, "a proof"),
        ({"acceptance_criteria": "- [ ] One. verify: `test`\n- [ ] Two."}, "a proof"),
    ],
)
def test_a_batch_fails_the_check_if_a_task_could_not_start_or_be_verified(store, fields, lack):
    with pytest.raises(TaskError, match=f'the task "a" lacks {lack}'):
        check_batch(store, json.dumps([COMPLETE | fields]))


def test_a_feature_settles_where_a_task_or_a_review_is_next(store, add_feature, add_task):
    feature = add_feature("Export")
    task = add_task(feature_id=feature)
    assert settle(store, feature).status == "active"
    transition(store, "task", task, "cancelled")
    assert settle(store, feature).status == "verifying"


def test_a_failed_review_files_a_task_until_the_third_waits_for_a_person(store, add_feature):
    feature = add_feature("Export")
    for expected in ("0001", "0002", None):
        settle(store, feature)
        record_review(store, feature, "review", "fail", "It drops the header.")
        assert follow_review(store, feature, "review", "test") == expected
        assert status_of(store, feature) == ("active" if expected else "verifying")
        if expected:
            document = store.read(store.project().find("task", expected))
            assert "It drops the header." in document.section("Background")
            assert criteria_of(document)[0].proofs == ("test",)
            transition(store, "task", expected, "cancelled")


def test_the_last_pass_makes_a_feature_done(store, add_feature):
    feature = settle(store, add_feature("Export")).id
    for review, status in {"review": "verifying", "audit": "verifying", "qa": "done"}.items():
        record_review(store, feature, review, "pass")
        assert (follow_review(store, feature, review), status_of(store, feature)) == (None, status)
