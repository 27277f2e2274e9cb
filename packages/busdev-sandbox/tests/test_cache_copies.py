import os

import pytest

from busdev_sandbox import Replacement


@pytest.mark.parametrize(("mode", "runs"), [(0o755, True), (0o644, False)])
def test_a_program_that_is_copied_into_a_cache_can_still_be_run(tmp_path, mode, runs):
    (tmp_path / "original").touch(mode)
    (tmp_path / "cache").mkdir()

    Replacement(tmp_path / "cache").copy("bin/tool", tmp_path / "original")

    assert os.access(tmp_path / "cache/bin/tool", os.X_OK) is runs
