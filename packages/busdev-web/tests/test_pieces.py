"""Output and patches in bounded pieces, and the chart's axis."""

import re
from html import unescape

import pytest

from busdev_runner.events import AgentSaid
from busdev_runner.ledger.event_log import append_event
from busdev_web.output import piece_after, piece_before
from busdev_web.patches import page_of
from busdev_web.spending import ticks_to
from busdev_web.visible import visible


def say(path, *texts):
    for text in texts:
        append_event(path, AgentSaid(text), 1.0)


def texts(piece):
    return [line.text for line in piece.lines]


def paged_back(path):
    pieces = [piece_before(path)]
    while pieces[0].start:
        pieces.insert(0, piece_before(path, pieces[0].start))
    assert len(pieces) > 2
    return [text for piece in pieces for text in texts(piece)]


@pytest.mark.parametrize("width", [1, 3000])
def test_paging_back_gives_each_line_once(tmp_path, width):
    said = [f"{number:{width}}" for number in range(400)]
    say(path := tmp_path / "events", *said)
    assert paged_back(path) == said


def test_a_line_that_is_half_written_comes_once_it_is_whole(tmp_path):
    say(path := tmp_path / "events", "one", "two")
    whole = path.read_bytes()
    path.write_bytes(whole[:-5])
    first = piece_before(path)
    assert (texts(first), texts(piece_after(path, first.end))) == (["one"], [])
    path.write_bytes(whole)
    assert texts(piece_after(path, first.end)) == ["two"]


def test_a_huge_event_is_said_to_be_left_out_and_can_be_paged_past(tmp_path):
    say(path := tmp_path / "events", "before", "x" * 200_000, "after")
    first, *between, last = paged_back(path)
    assert (first, last) == ("before", "after") and between and all("left out" in text for text in between)
    gap, last = texts(piece_after(path, 0))
    assert "left out" in gap and last == "after"


def test_a_patch_has_line_numbers_colours_and_exactly_its_text():
    lines = ["@@ -7,2 +7,3 @@", " def f():", "-    return 1", '+    """<b>', '+--- \x1b[1m"""\r', "\\ No newline"]
    patch = page_of("\n".join(["diff --git a/f b/f", "--- a/f", "+++ b/f", *lines, ""]).encode(), "src/f.py")
    code = patch.rows[1:5]
    assert (patch.added, patch.removed, patch.left) == (2, 1, 0)
    assert [row[:3] for row in code] == [("same", 7, 7), ("del", 8, None), ("add", None, 8), ("add", None, 9)]
    assert '<span class="k">def</span>' in code[0].text and code[3].text.startswith('<span class="s">')
    shown = [unescape(re.sub(r"</?span[^>]*>", "", str(row.text))) for row in code]
    assert shown == ["def f():", "    return 1", '    """<b>', '--- ␛[1m"""␍'] and "<b>" not in code[2].text


def test_a_very_long_line_is_cut_and_says_so():
    (_, row) = page_of(b"+++ b/f\n@@ -0,0 +1 @@\n+" + b"x" * 50_000 + b"\n", "f").rows
    assert row.text == "x" * 2000 + " … and 48,000 more characters"


def test_what_acts_or_hides_becomes_visible():
    assert visible("a\x1b[2J\u202e\x9b\udcff\tä\n") == "a␛[2J⟨U+202E⟩⟨U+009B⟩⟨U+DCFF⟩\tä\n"


@pytest.mark.parametrize("highest", [0, 0.003, 0.37, 1, 4.01, 19.9, 5200])
def test_the_axis_has_a_few_round_steps_that_reach_the_highest_bar(highest):
    ticks = ticks_to(highest)
    assert 3 <= len(ticks) <= 7 and ticks[0] == 0 and ticks[-1] >= highest
    assert f"{ticks[1]:.0e}"[0] in "125"
