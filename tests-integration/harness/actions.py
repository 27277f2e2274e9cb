"""Runs the `run` steps of a GitHub job or Action as a runner would. It skips those that install or are Actions."""

import re
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]


def read(name):
    return YAML(typ="safe").load(ROOT / name)


def run_steps(steps, project, values, **env):
    """`values` has each `${{ expression }}`. Gives the last step that ran."""

    def filled(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: values[found[1]], text)

    for step in steps:
        if "run" not in step or step["name"].startswith("Install"):
            continue
        assert "${{" not in step["run"], "a value that is pasted into a script could be a command"
        own = {name: filled(value) for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "-e", *["-o", "pipefail"] * ("shell" in step), "-c", step["run"]],
            cwd=project / filled(step.get("working-directory", ".")),
            env={**project.sandbox.env, **env, **own},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            break
    return done
