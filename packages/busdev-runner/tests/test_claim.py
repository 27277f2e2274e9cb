"""Which of the user's files a flow's commit would take along."""

import pytest

from busdev_runner.runs.claim import Claim


@pytest.mark.parametrize(
    ("ours", "digest", "theirs", "mixed"),
    [
        ("src/a.py", "0:1", "src/a.py", True),
        ("src/a.py", "0:1", "src/b.py", False),
        ("sub/a.py", "0:1", "sub", True),
        ("sub", "gitlink:1", "sub/a.py", False),
        ("src", "link:moved", "src/deep/a.py", True),
        ("src", "gone", "src/a.py", False),
        ("src", "0:1", "src2/a.py", False),
    ],
)
def test_a_path_of_the_users_is_mixed_if_ours_cannot_be_committed_without_it(ours, digest, theirs, mixed):
    claim = Claim(seen={theirs: "gone", ours: digest}, ours={ours}, theirs={theirs})
    assert claim.mixed == [theirs] * mixed
