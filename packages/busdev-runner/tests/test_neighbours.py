"""The projects beside this one that the sandbox shows."""

import pytest

from busdev_runner.confinement.tree import neighbours


@pytest.mark.parametrize("manifest", ["go.mod", "Gemfile", "mix.exs", "settings.gradle", "composer.json"])
def test_a_project_that_a_manifest_names_is_shown_and_no_other_folder(tmp_path, manifest):
    for name in ("app", "library", "private"):
        (tmp_path / name).mkdir()
    (tmp_path / "app" / manifest).write_text('"../library" "../private" "../missing"')
    (tmp_path / "library" / manifest).touch()

    assert list(neighbours(tmp_path / "app", {"any": [manifest]})) == [tmp_path / "library"]
