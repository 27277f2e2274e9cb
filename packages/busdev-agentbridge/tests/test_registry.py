import sys
from importlib.metadata import entry_points

import pytest

import busdev_agentbridge as bridge
from busdev_agentbridge import registry


@pytest.fixture
def register(tmp_path, monkeypatch):
    def register(code):
        (tmp_path / "other-1.dist-info").mkdir()
        entries = "[console_scripts]\nx = other:main\n\n[busdev.runtimes]\nOther = other:IT\n\n[more]\ny = other:y\n"
        (tmp_path / "other-1.dist-info/entry_points.txt").write_text(entries)
        (tmp_path / "other.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        registry._entry_points.cache_clear()

    yield register
    registry._entry_points.cache_clear()
    sys.modules.pop("other", None)


def test_the_runtimes_are_those_that_the_standard_library_finds():
    assert set(bridge.runtime_names()) == entry_points(group="busdev.runtimes").names
    assert set(registry.AUTOMATIC_RUNTIMES) < set(bridge.runtime_names()) == set(registry.loadable_runtimes())


def test_only_the_automatic_runtimes_are_chosen_unasked(bench):
    bench.install("opencode")
    with pytest.raises(bridge.NoRuntime):
        bridge.select_runtime([], bench.env)
    assert bridge.select_runtime([], bench.env | {"BUS_AGENT_ORDER": "opencode"}).runtime == "opencode"


@pytest.mark.parametrize(("code", "words"), [("1 / 0", "ZeroDivisionError"), ("IT = 3", "not an instance of Runtime")])
def test_a_broken_runtime_stops_only_those_who_ask_for_it(bench, register, code, words):
    before = bridge.runtime_names()
    register(code)
    assert set(bridge.runtime_names()) - set(before) == {"other"}
    assert bench.run("codex", "").cause is None
    with pytest.raises(bridge.AgentError, match=f"cannot load the other runtime: .*{words}"):
        bench.run("other", "")
