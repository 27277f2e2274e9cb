"""A path may be a `str` or a `Path`."""

import pytest

from busdev_agentbridge import AgentError, supervise


@pytest.mark.parametrize("runtime", ["claude", "codex", "gemini", "cursor"])
def test_a_request_with_strings_starts_the_same_command(bench, runtime):
    (bench.cwd / "AGENTS.md").write_text("Use tabs.")
    paths = (bench.cwd, bench.cwd / "AGENTS.md", bench.home)
    calls = []
    for kind in (lambda path: path, str):
        bench.cwd, instructions, extra = map(kind, paths)
        call = bench.call(runtime, instructions=instructions, writable_dirs=[extra], git_dirs=[extra])
        calls.append((call["prompt"], call["args"].count(str(extra))))
    assert calls[0] == calls[1]


def test_a_missing_folder_given_as_a_string_is_named(tmp_path):
    with pytest.raises(AgentError, match="gone does not exist"):
        supervise(["/bin/sh"], cwd=str(tmp_path / "gone"), env={}, stdout=print, stderr=print)
