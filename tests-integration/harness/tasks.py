"""Complete tasks and features, made through the CLI."""

import json

PROVEN = ["It works. verify: `test`"]


def batch_item(name="Add a greeting", criteria=PROVEN, **fields):
    """An item that starts as todo."""
    return {
        "name": name,
        "background": "Why.",
        "acceptance_criteria": criteria,
        "design": "How.",
        "plan": "Do.",
        **fields,
    }


def add_task(repo, name="Add a greeting", criteria=PROVEN, **fields):
    """Create a task in todo, and give its id."""
    batch = json.dumps([batch_item(name, criteria, **fields)])
    return repo.ok("task", "batch-create", "--file", "-", stdin=batch).out.strip()


def add_feature(repo, name="Greetings", *options):
    """Create a feature that may become active, and give its id."""
    feature = repo.ok("feature", "create", name, *options).out.strip()
    for section in ("Goal", "Scope", "Acceptance Criteria"):
        write_section(repo, feature, section, "- Users are greeted.\n", kind="feature")
    return feature


def write_section(repo, reference, section, text, kind="task"):
    return repo.ok(kind, "update", reference, "--section", section, "--from-file", "-", stdin=text)


def shown(repo, reference, kind="task"):
    return repo.ok(kind, "show", reference, "--json").json


def bring_to_testing(repo, task, files=None):
    """Take a todo task to where only a verdict stands between it and done."""
    repo.ok("task", "update", task, "wip")
    repo.write(files or {f"src/task_{task}.py": "print('hi')\n"})
    repo.ok("task", "record", task, "--solution-from-diff", "--transition", "testing")
    write_section(repo, task, "Review", "No findings.")
    write_section(repo, task, "Testing", "Tried by hand.")
