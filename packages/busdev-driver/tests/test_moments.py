import time
from datetime import UTC, datetime

import pytest

from busdev_driver.moments import end_of, start_of
from busdev_runner import Failure

# 23:00 in Berlin, on the evening before the clocks go forward.
NOW = datetime(2030, 3, 30, 22, 0, tzinfo=UTC)


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("text", "hours"), [("07:00", 7), ("23:30", 0.5), ("23:00", 23), (" 8H ", 8), ("1h30m", 1.5)])
def test_a_night_ends_at_the_next_such_time(text, hours):
    assert (end_of(text, NOW) - NOW).total_seconds() == hours * 3600


@pytest.mark.parametrize(("text", "hours"), [("7:00", 16), ("23:30", 23.5), ("2d", 48)])
def test_a_report_begins_at_the_last_such_time(text, hours):
    assert (NOW - start_of(text, NOW)).total_seconds() == hours * 3600


@pytest.mark.parametrize("text", ["", "0", "24:00", "7", "07:60", "-1h", "999999999w"])
def test_anything_else_is_refused(text):
    for read in (end_of, start_of):
        with pytest.raises(Failure, match="is not a time"):
            read(text, NOW)
