"""Work that is not specified yet."""

import pytest

from harness.flows import prepare, think, waiting_at


@pytest.mark.parametrize("small", [True, False])
def test_the_idea_flow_says_when_do_is_enough(repo, agents, small):
    think(prepare(repo).agents, small=small)
    result = repo.run("flow", "run", "idea", "--var", "idea=--say $hi")
    assert (result.code, waiting_at(repo), agents.steps()) == (3, ["approve-idea"], ["discovery"])
    assert ("`bus-dev do -- '--say $hi'`" in result.err, "Build this?" in result.err) == (small, not small)
