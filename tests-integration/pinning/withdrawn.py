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
        "ignored_stamps is gone",
        "leave_virtualenv is gone",
    },
    "busdev_prompts": {
        "adoptable is gone",
        "setup_action is gone",
    },
}

# The sandbox's default was each command's own, and is now `auto` for all.
_OLD_SANDBOX_DEFAULT = {"step": None, "setting": "sandbox.mode", "value": None, "source": "default"}


def still_promised(output):
    """A command's recorded output, less the parts that have changed on purpose."""
    if isinstance(output, list):
        return [still_promised(item) for item in output if item != _OLD_SANDBOX_DEFAULT]
    if isinstance(output, dict):
        # A run of checks or scripts alone did not say whether it was confined, and now does.
        return {key: still_promised(value) for key, value in output.items() if (key, value) != ("confined", None)}
    return output
