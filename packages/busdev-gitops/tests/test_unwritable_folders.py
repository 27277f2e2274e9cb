"""Tools leave folders that their owner cannot write to, as Go does with its modules."""

import os
import subprocess
import sys

import pytest

# Permissions bind root only without its capabilities.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
START = """
import os, pathlib, sys
from busdev_gitops import *
repo = discover(".", os.environ)
outside = pathlib.Path(sys.argv[1])

def litter(folder):
    (folder / "module/closed").mkdir(parents=True)
    (folder / "module/closed/file").touch()
    (folder / "module/link").symlink_to(outside)
    (folder / "module/closed").chmod(0)
    (folder / "module").chmod(0o555)
    assert not os.access(folder / "module", os.W_OK)
"""
ENDINGS = {
    "a clean checkout": """
with clean_checkout(repo, repo.head()) as checkout:
    litter(checkout.root / "build")
    checkout.root.chmod(0o555)
""",
    "a finished worktree": """
litter(add_worktree(repo, "work").root / "build")
remove_worktree(repo, "work")
""",
    "a discarded worktree": """
litter(add_worktree(repo, "work").root / "build")
discard_worktree(repo, "work", repo.git_dir / "kept.patch")
""",
    "a worktree that is reset": """
worktree = add_worktree(repo, "work")
prepare_checkout(repo, worktree)
litter(worktree.root / "untracked")
discard_changes(worktree)
assert not (worktree.root / "untracked").exists()
remove_worktree(repo, "work")
""",
    "a temporary folder": """
litter(repo.root.with_name("app.temporary"))
remove_temporary(repo.root.with_name("app.temporary"))
""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_is_left_behind(project, tmp_path, ending):
    outside = tmp_path / "outside"
    outside.mkdir(mode=0o500)

    command = [*AS_A_USER, sys.executable, "-c", START + ENDINGS[ending], outside]
    subprocess.run(command, cwd=project.root, env=project.env, check=True)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "home", "outside"]
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert outside.stat().st_mode & 0o777 == 0o500
