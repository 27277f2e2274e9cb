import os

from busdev_runner.confinement.caches import store

DAY = 24 * 3600
NOW = 100 * DAY


def cache(root, name, unused):
    with store.in_use(root / name):
        (root / name / "module").mkdir()
        (root / name / "module/file").write_bytes(b"x" * 100_000)
        (root / name / "module").chmod(0o555)
    os.utime(root / f"{name}.lock", (NOW - unused, NOW - unused))


def left(root):
    return sorted(path.name for path in root.iterdir() if path.is_dir())


def test_a_cache_that_was_not_used_for_a_month_is_deleted(tmp_path):
    cache(tmp_path, "old.app", 31 * DAY)
    cache(tmp_path, "recent", 29 * DAY)
    store.prune(tmp_path, NOW)
    assert left(tmp_path) == ["recent"]


def test_over_the_limit_the_least_recently_used_go(tmp_path):
    for days, name in enumerate("cba", 1):
        cache(tmp_path, name, days * DAY)
    store.prune(tmp_path, NOW, most_bytes=250_000)
    assert left(tmp_path) == ["b", "c"]


def test_a_cache_that_a_run_needs_stays(tmp_path):
    cache(tmp_path, "between-steps", 60)
    with store.in_use(tmp_path / "running"):
        os.utime(tmp_path / "running.lock", (0, 0))
        store.prune(tmp_path, NOW, most_bytes=0)
    assert left(tmp_path) == ["between-steps", "running"]
