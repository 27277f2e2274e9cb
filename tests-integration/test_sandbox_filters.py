"""Git's filters keep state in the Git folder, which a confined process may not change."""

import pytest

from harness.changes import REVIEW, assert_tidy, feature, ready
from harness.confining import allow_confining

# Like Git LFS, it keeps the content in a store and gives Git a pointer. It needs its key, and counts its calls.
FILTER = """#!/bin/sh
set -e
state=$(git rev-parse {option})/store
test -f "$state/key"
echo "$1" >> "$state/calls"
if [ "$1" = clean ]; then
  cat > "$state/new-$$"
  id=$(git hash-object --no-filters "$state/new-$$")
  mv "$state/new-$$" "$state/objects/$id"
  echo "$id"
else
  read -r id
  cat "$state/objects/$id"
fi
"""


@pytest.fixture(params=["--git-common-dir", "--git-dir"])
def filtered(request, sandbox, repo):
    allow_confining(sandbox)
    sandbox.folder("home").write({"dotfiles/store": FILTER.format(option=request.param), "dotfiles/notes": "mine"})
    (sandbox.home / "dotfiles/store").chmod(0o755)
    repo.write({".git/store/key": "key", ".git/store/objects/old": "old"})
    for verb in ("clean", "smudge"):
        repo.git("config", f"filter.store.{verb}", f"~/dotfiles/store {verb}")
    repo.git("config", "filter.store.required", "true")
    return ready(repo, {".gitattributes": "*.dat filter=store\n", "table.dat": "one\n"})


def test_agents_can_diff_and_stage_and_the_users_state_is_kept(filtered, agents):
    log = agents.folder / "log"
    store = filtered / ".git/store"
    harm = f"echo lost > {store}/key; rm {store}/objects/old; cat ~/dotfiles/notes >> {log} || true"
    diff = f"git diff main --name-only -- table.dat >> {log}"
    work = f"echo two > table.dat; {diff}; git add table.dat; {harm}"
    agents.on("implement", write=feature("greeting"), shell=work)
    agents.on("review", shell=f"git cat-file --filters main:table.dat >> {log}", say=REVIEW)
    filtered.hook("post-checkout", f"cat table.dat > {agents.folder}/hooked")

    filtered.ok("do", "Add a greeting", "--sandbox", "require")
    filtered.ok("accept")

    assert log.read_text().split() == ["table.dat", "one"]
    assert (agents.folder / "hooked").exists()
    assert [filtered.read(name) for name in ("table.dat", ".git/store/key", ".git/store/objects/old")] == [
        "two\n",
        "key",
        "old",
    ]
    assert_tidy(filtered)


@pytest.mark.parametrize("filtered", ["--git-dir"], indirect=True)
def test_a_worktrees_link_to_the_state_cannot_be_turned_elsewhere(sandbox, filtered, agents):
    sandbox.folder("other").write({"key": "", "objects/old": ""})
    turn = f'link=$(git rev-parse --git-dir)/store; rm "$link"; ln -s {sandbox.root}/other "$link"'
    agents.on("implement", write={**feature("greeting"), "table.dat": "two\n"}, shell=turn)

    filtered.ok("do", "Add a greeting", "--sandbox", "require")

    assert not (sandbox.root / "other/calls").exists()


@pytest.mark.parametrize("filtered", ["--git-dir"], indirect=True)
def test_an_agent_in_the_users_checkout_reads_what_is_too_large_to_copy(filtered, agents):
    large = filtered / ".git/store/objects/large"
    with large.open("wb") as file:
        file.truncate(9_000_000)
    filtered.write({"table.dat": "two\n"})
    log = agents.folder / "log"
    look = f"git diff --name-only > {log}; wc -c < {large} >> {log}; echo lost >> {large} || true"
    agents.on("plan", write={"PLAN.md": "- [ ] Add a greeting\n"}, shell=look)

    filtered.ok("plan", "--sandbox", "require")

    assert log.read_text().split() == ["table.dat", "9000000"]
    assert large.stat().st_size == 9_000_000


@pytest.mark.parametrize("filtered", ["--git-dir"], indirect=True)
def test_a_filter_that_fails_leaves_no_checkout(filtered):
    filtered.git("config", "filter.store.smudge", "false")

    result = filtered.run("do", "Add a greeting")

    assert result.code == 1
    assert "smudge filter store failed" in result.err
    assert len(filtered.git("worktree", "list").splitlines()) == 1
