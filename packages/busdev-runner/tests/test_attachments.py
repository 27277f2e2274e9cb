import os

import pytest

from busdev_runner import UsageError
from busdev_runner.agents.attachments import SIZE_LIMIT, Attachment, keep_attachments, read_attachments


def of_size(size):
    def make(path):
        path.touch()
        os.truncate(path, size)

    return make


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "there is no file shot.png to attach"),
        (os.mkdir, "shot.png is not a regular file"),
        (os.mkfifo, "shot.png is not a regular file"),
        (lambda path: path.symlink_to(path), "shot.png cannot be read"),
        (of_size(0), "shot.png is empty"),
        (of_size(SIZE_LIMIT + 1), "shot.png is over the limit of 10 MB"),
        (of_size(1 << 36), "shot.png is over the limit of 10 MB"),
    ],
)
def test_a_file_that_cannot_be_attached_is_named_with_the_cause(tmp_path, make, message):
    make(tmp_path / "shot.png")
    with pytest.raises(UsageError, match=message):
        read_attachments(tmp_path, ["shot.png"])


def test_the_limits_themselves_are_allowed(tmp_path):
    of_size(SIZE_LIMIT)(tmp_path / "large")
    of_size(1)(tmp_path / "small")
    assert len(read_attachments(tmp_path, ["large", *["small"] * 19])) == 20
    with pytest.raises(UsageError, match="over the limit of 20"):
        read_attachments(tmp_path, ["small"] * 21)


def test_names_are_made_plain_and_keeping_can_be_repeated(tmp_path):
    names = ["../../a.png", "b/a.png", "..", ".hidden", "-r $(x)\n.log", "n" * 300 + ".jpg"]
    attachments = [Attachment(name, bytes([255, number])) for number, name in enumerate(names)]
    for _ in range(2):
        keep_attachments(tmp_path, attachments)
    kept = ["a.png", "a-2.png", "attachment", "hidden", "r_x_.log", "n" * 46 + ".jpg"]
    assert {path.name: path.read_bytes() for path in (tmp_path / "attachments").iterdir()} == {
        name: attachment.data for name, attachment in zip(kept, attachments, strict=True)
    }
