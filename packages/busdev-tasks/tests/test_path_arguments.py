"""A path may be a `str` or a `Path`."""

from dataclasses import replace
from pathlib import Path

import pytest

from busdev_tasks import create_task, read_sdlc_board, read_sdlc_checks, renumber


def test_a_store_takes_either_form(store):
    spelled = replace(store, root=str(store.root), tasks_dir=Path("docs/tasks"), shared=str(store.root / "shared"))
    assert spelled == replace(store, shared=store.root / "shared")
    assert create_task(spelled, "Greet") == "0001"


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize("absolute", [False, True])
def test_a_file_in_the_store_is_named_in_either_form(store, put, kind, absolute):
    def spell(name):
        return kind(store.root / name if absolute else name)

    create_task(store, "Greet")
    name = "docs/tasks/0001_greet.md"
    content = (store.root / name).read_bytes()
    assert store.kind_of(spell(name)) == "task"
    assert store.explains(spell(name), None, content)
    put("docs/tasks/0001_copy.md", content)
    assert renumber(store, spell("docs/tasks/0001_copy.md")) == "0002"


def test_an_sdlc_root_may_be_a_string(store, put):
    put(".sdlc/features/login/manifest.yaml", "slug: login\nphase: draft\n")
    assert [card.slug for card in read_sdlc_board(str(store.root)).cards] == ["login"]
    assert read_sdlc_checks(str(store.root)) == []
