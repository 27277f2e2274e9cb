"""The manual holds together: its links, its index and the examples of its guides."""

import re
import subprocess
from pathlib import Path

import pytest

from support.markdown import code_blocks

ROOT = Path(__file__).parents[1]
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS, *sorted(ROOT.glob("packages/*/README.md"))]


def prose(page):
    return re.sub(r"^( *)(`{3,}).*?^\1\2$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link or picture."""
    for target in re.findall(r'(?:\]\(|<img src=")([^)"\s]+)', prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken, "\n".join(broken)


def test_the_index_links_every_page():
    index = ROOT / "docs/README.md"
    assert {page.resolve() for page in DOCS if page != index} <= {file for file, _ in links(index)}


def test_the_development_page_names_every_tool():
    page = (ROOT / "docs/development.md").read_text("utf-8")
    tools = [tool.name for tool in (ROOT / "tools").iterdir() if tool.is_file()]
    assert [name for name in tools if not re.search(rf"`tools/{name}[` ]", page)] == []


def shell(repo, script):
    done = subprocess.run(["sh", "-ec", script], cwd=repo.root, env=repo.sandbox.env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_the_flow_of_the_guide_waits_for_approval_and_commits(repo, agents):
    page = ROOT / "docs/guides/own-flow.md"
    define, run = code_blocks(page, "sh")
    assert shell(repo, define)[1].startswith("changelog\ntest\nstage\ncommit\n")
    repo.commit({"Makefile": "test:\n\ttrue\n", ".bus/dev/flows/release-notes.yml": code_blocks(page, "yaml")[0]})
    agents.on("changelog", write={"CHANGELOG.md": "# 1.2\n"})

    code, output = shell(repo, run)
    assert code == 3 and "Commit the notes for 1.2?" in output
    repo.ok("accept")
    assert (repo.subjects()[0], repo.status()) == ("Add the notes for 1.2", [])


def test_the_guide_to_many_modules_fixes_and_commits_each(sandbox, agents):
    top = sandbox.repo("top")
    modules = [top.add_submodule(name, {"Makefile": "test:\n\ttest -f fixed\n"}) for name in ("bus-api", "bus-web")]
    agents.on("fix-tests", write={"fixed": "yes\n"})
    agents.on("stage", say="Nothing is stray.")
    agents.on("commit", say="Add the actions and the fix")

    code, output = shell(top, "".join(code_blocks(ROOT / "docs/guides/many-modules.md", "sh")))

    assert code == 0, output
    assert ([(module / "fixed").exists() for module in modules], top.status()) == ([False, True], [])


@pytest.mark.parametrize("guide", ["night", "team"])
def test_the_settings_of_a_guide_are_valid(repo, guide):
    repo.write({".bus/dev.yml": code_blocks(ROOT / f"docs/guides/{guide}.md", "yaml")[0]})
    assert re.search(r"^deliver\s+branch", repo.ok("config").out, re.MULTILINE)


def test_the_manual_is_short():
    assert sum(len(page.read_text("utf-8").split()) for page in DOCS) <= 25_000


def test_troubleshooting_quotes_messages_that_the_program_has():
    quoted = re.findall(r"^\| `(.*?)` \|", (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.MULTILINE)
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("packages/*/src/**/*.py"))
    assert quoted and [message for message in quoted if message not in source] == []
