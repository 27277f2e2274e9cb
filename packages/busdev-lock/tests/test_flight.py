import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from busdev_lock import Flight, LockError, read_flight, remove_flight, replace_flight, take_flight

NOW = datetime(2026, 3, 2, 4, 0, tzinfo=UTC)
FIRST = Flight(NOW, "feature_advanced", "my-feature", 12345)


@pytest.fixture
def path(tmp_path):
    return tmp_path / ".bus" / ".dev-driver.lock"


def later(**delta):
    return Flight(NOW + timedelta(**delta), "wave_started", pid=2, extra={"milestone": "v1"})


def test_the_file_has_the_keys_that_other_drivers_read(path):
    assert take_flight(path, FIRST) is None
    assert json.loads(path.read_text()) == {
        "started_at": "2026-03-02T04:00:00.000Z",
        "action": "feature_advanced",
        "slug": "my-feature",
        "pid": 12345,
    }
    assert read_flight(path) == FIRST
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("minutes", "blocks"), [(0, True), (119, True), (120, False), (-5, True), (-500, False)])
def test_a_lock_counts_for_two_hours(path, minutes, blocks):
    take_flight(path, FIRST)
    assert take_flight(path, later(minutes=minutes)) == (FIRST if blocks else None)
    assert read_flight(path) == (FIRST if blocks else later(minutes=minutes))


def test_age_is_in_whole_minutes():
    assert FIRST.age_minutes(NOW + timedelta(minutes=45, seconds=59)) == 45
    assert FIRST.age_minutes(NOW - timedelta(minutes=3)) == 0


def test_a_lock_whose_run_is_dead_does_not_count(path):
    take_flight(path, FIRST)
    assert take_flight(path, later(minutes=1), is_dead=lambda flight: flight.pid == 12345) is None


@pytest.mark.parametrize("stale", [False, True])
def test_of_twenty_contenders_exactly_one_wins(path, stale):
    if stale:
        take_flight(path, later(hours=-3))
    start = threading.Barrier(20)

    def contend(pid):
        start.wait()
        return take_flight(path, replace(FIRST, pid=pid))

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(contend, range(20)))
    assert results.count(None) == 1
    assert read_flight(path).pid == results.index(None)


def test_only_the_present_lock_can_be_replaced_or_removed(path):
    ours = later(microseconds=123456)
    take_flight(path, ours)
    assert not replace_flight(path, FIRST, later(hours=1))
    assert not remove_flight(path, FIRST)
    assert replace_flight(path, ours, FIRST)
    assert remove_flight(path, FIRST)
    assert read_flight(path) is None
    assert not remove_flight(path, FIRST)


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b"7", b"\xff", b'{"started_at": 3}', b'{"pid": 1}'])
def test_a_damaged_lock_counts_from_when_it_was_written(path, content):
    path.parent.mkdir()
    path.write_bytes(content)
    os.utime(path, (NOW.timestamp(), NOW.timestamp()))
    assert take_flight(path, later(hours=1)) == Flight(NOW, "unknown")
    assert take_flight(path, later(hours=2)) is None


def test_a_lock_saved_by_an_editor_reads_the_same(path):
    take_flight(path, FIRST)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b".000Z", b""))
    assert read_flight(path) == FIRST


def test_a_folder_in_its_place_is_a_clear_error(path):
    path.mkdir(parents=True)
    with pytest.raises(LockError, match="cannot read the flight lock"):
        take_flight(path, FIRST)
