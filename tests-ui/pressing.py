"""What a person does on the page."""

import json

from playwright.sync_api import expect

from harness.changes import feature


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answer(page, name, button, text=None):
    page.locator(f"#{name} summary").click()
    if text:
        page.keyboard.insert_text(text)
    press(page, button)


def stands(page, words):
    expect(page.locator("#heading .badge")).to_have_text(words)


def saying(repo, *lines):
    """Shell commands that say each line, and then wait until the test makes the file of that name."""
    script = []
    for line in lines:
        said = json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": line}]}})
        script.append(f"echo '{said}' > /proc/$PPID/fd/1; until test -e {repo.sandbox.root}/{line}; do sleep 0.1; done")
    return "\n".join(script)


def talking(repo, *lines):
    """An implementer that says each line, and waits. Gives the function that lets it go on."""
    repo.agents.on("implement", write=feature("greeting"), shell=saying(repo, *lines), say="I added the greeting.")
    return lambda line: (repo.sandbox.root / line).touch()
