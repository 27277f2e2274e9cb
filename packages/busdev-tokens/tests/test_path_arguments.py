"""A path may be a `str` or a `Path`."""

from busdev_tokens import Catalog, Step


def test_a_catalog_opens_on_strings(tmp_path):
    catalog = Catalog(str(tmp_path / "module"), {}, repository=str(tmp_path))
    (tmp_path / "module").mkdir()
    path = catalog.write("review", ".txt", b"Review it.\n")
    assert path == tmp_path / "module/.bus/dev/review.txt"
    assert catalog.expand(["review"]).steps == (Step("review", "prompt", path),)
