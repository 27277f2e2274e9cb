"""A path may be a `str` or a `Path`."""

from datetime import UTC, datetime

from busdev_lock import Flight, directory_lock, read_flight, remove_flight, replace_flight, take_flight, try_lock


def test_a_string_and_a_path_name_the_same_lock(tmp_path):
    twin = tmp_path / "twin"
    twin.mkdir()
    with (
        directory_lock(str(tmp_path), twin_dir=str(twin), holder="outer") as held,
        directory_lock(tmp_path, twin_dir=twin, holder="inner", tokens=[held.token]) as inner,
    ):
        assert inner.joined
    with try_lock(str(tmp_path / "probe")) as first, try_lock(tmp_path / "probe") as second:
        assert (first, second) == (True, False)


def test_a_flight_lock_is_kept_at_a_string(tmp_path):
    path = str(tmp_path / "flight")
    old, new = (Flight(datetime(2030, 1, 1, tzinfo=UTC), action) for action in ("old", "new"))
    assert take_flight(path, old) is None
    assert replace_flight(path, old, new)
    assert read_flight(path) == new
    assert remove_flight(path, new)
