import pytest

from busdev_tasks import lacks_checkboxes, plan_items, prune_checked, restore_checked, unchecked_again
from busdev_tasks.plan import PlanItem

PLAN = """\
# Plan

* [X] Parse the input,
  over two lines
  - [ ] Open child
    with more
    - [x] Done grandchild
1. [x] Numbered
2) [ ] Last

```
- [x] In a fence
```
<!--
- [ ] In a comment
-->
- [x](a link)
"""


def saved_on_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize("save", [str, saved_on_windows, str.rstrip])
def test_items_are_found_however_they_are_written(save):
    assert plan_items(save(PLAN)) == [
        PlanItem("Parse the input, over two lines", True),
        PlanItem("Open child with more", False),
        PlanItem("Done grandchild", True),
        PlanItem("Numbered", True),
        PlanItem("Last", False),
    ]


@pytest.mark.parametrize("save", [str, saved_on_windows])
def test_pruning_keeps_open_children_and_all_else(save):
    expected = "# Plan\n\n- [ ] Open child\n  with more\n" + PLAN[PLAN.index("2) [ ]") :]
    assert prune_checked(save(PLAN)) == save(expected)


@pytest.mark.parametrize("child", ["\t- [ ] b", "          - [ ] b", "  2. [ ] b", "  - note\n    - [ ] b"])
def test_an_oddly_indented_open_child_is_never_lost(child):
    assert plan_items(prune_checked(f"- [x] a\n{child}\n")) == [PlanItem("b", False)]


def test_a_plan_with_nothing_open_says_so_until_it_has_work_again():
    pruned = prune_checked("# Plan\n\n- [x] a")

    assert pruned == "# Plan\n\nNo open items were found.\n"
    assert prune_checked(pruned) == pruned
    assert "No open items" not in prune_checked(pruned + "- [ ] b\n")


@pytest.mark.parametrize("save", [str, saved_on_windows])
def test_vanished_items_go_back_where_they_were(save):
    before = "# Plan\n- [x] a\n  more\n- [ ] b\n- [x] c\n\nThe end.\n"

    assert restore_checked(save(before), save("# Plan\n- [ ] b\n\nThe end.\n")) == (save(before), ["a more", "c"])


@pytest.mark.parametrize(
    "after", ["- [ ] b\n1. [X] a long one", "- [x] a\n  long one\n", "- [ ] a long one\n", "- [x] a long one (done)\n"]
)
def test_an_item_that_was_moved_wrapped_unchecked_or_annotated_has_not_vanished(after):
    assert restore_checked("- [x] a long one\n- [ ] b\n", after) == (after, [])


def test_one_of_two_equal_items_can_vanish():
    assert restore_checked("- [x] a\n- [x] a\n", "- [x] a") == ("- [x] a\n- [x] a\n", ["a"])


@pytest.mark.parametrize("mark", ["-", "~", "/", "?", "✓", "o", ""])
def test_only_an_x_checks_an_item(mark):
    text = f"- [{mark}] a\n- [1] A footnote\n"
    assert plan_items(text) == [PlanItem("a", False)]
    assert prune_checked(text) == text


@pytest.mark.parametrize("save", [str, saved_on_windows])
@pytest.mark.parametrize(
    ("text", "lacks"),
    [
        ("# Plan\n\n## Parse\n\nThe input.\n", True),
        ("# Parse\n# Print\n", True),
        ("1. Parse\n", True),
        ("# Plan\n", False),
        ("# Plan\n## Open\nNo open items were found.\n", False),
        ("## Parse\n- [x] a\n", False),
    ],
)
def test_a_plan_may_list_work_that_no_checkbox_counts(save, text, lacks):
    assert lacks_checkboxes(save(text)) == lacks


def test_an_item_that_was_unchecked_is_named():
    assert unchecked_again("- [x] a\n- [x] b\n- [ ] c\n", "- [-] A.\n- [x] b\n- [ ] c\n") == ["A."]
