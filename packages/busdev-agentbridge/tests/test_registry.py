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
    assert set(registry.MAIN_RUNTIMES) < set(bridge.runtime_names()) == set(registry.loadable_runtimes())


def test_any_installed_runtime_is_chosen_unasked_in_a_fixed_order(bench, register):
    register("from busdev_agentbridge.runtimes.presets import *\nIT = Acp('other', '', None, Preset())")
    for name in ("other", "copilot", "kimi", "qwen", "opencode", "gemini"):
        bench.install(name)
        assert bridge.select_runtime([], bench.env).runtime == name


def test_a_variant_does_not_take_the_place_of_its_disabled_runtime(bench):
    bench.install("codex")
    with pytest.raises(bridge.NoRuntime):
        bridge.select_runtime([], bench.env | {"BUS_AGENT_DISABLE": "codex"})


@pytest.mark.parametrize(("code", "words"), [("1 / 0", "ZeroDivisionError"), ("IT = 3", "not an instance of Runtime")])
def test_a_broken_runtime_stops_only_those_who_ask_for_it(bench, register, code, words):
    before = bridge.runtime_names()
    register(code)
    assert set(bridge.runtime_names()) - set(before) == {"other"}
    assert bench.run("codex", "").cause is None
    with pytest.raises(bridge.AgentError, match=f"cannot load the other runtime: .*{words}"):
        bench.run("other", "")
