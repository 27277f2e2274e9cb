"""The text of a change or a revision, as people save it."""

import pytest

from busdev_workflows.commands.do import required_text


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_kind_of_line_end_gives_the_same_text(end):
    assert required_text(f"{end}Greet{end}{end}Say hello.{end}", "the text") == "Greet\n\nSay hello."
