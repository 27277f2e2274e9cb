"""What a release promised and today's code no longer offers, on purpose. CHANGELOG.md has an upgrade step for each."""

# For each package, the breaks as `exports.breaks` words them.
WITHDRAWN = {
    "busdev_agentbridge": {
        "AUTOMATIC_RUNTIMES is gone",
        "RUNTIMES is gone",
    },
    "busdev_gitops": {
        "AddedLine is gone",
        "AddedLine.path is gone",
        "AddedLine.text is gone",
        "add_worktree: copy is gone",
        "fast_forward is gone",
        "leave_virtualenv is gone",
    },
}
