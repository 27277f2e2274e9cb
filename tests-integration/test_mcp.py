"""`mcp`, with the SDK's own client, and `adopt --skill`."""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client

from harness.changes import feature, inbox, ready
from harness.sandbox import until


def talk(repo, conversation):
    async def main():
        command = {"command": sys.executable, "args": ["-m", "busdev_cli", "mcp"]}
        server = StdioServerParameters(**command, env=repo.sandbox.env, cwd=repo.root)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await conversation(session)

    asyncio.run(main())


def test_an_agent_can_verify_and_start_a_change_and_cannot_land_it(repo, agents):
    ready(repo).write(feature("mine"))

    async def conversation(session):
        async def data(name, **arguments):
            result = await session.call_tool(name, arguments)
            assert not result.is_error, result.content
            return json.loads(result.content[0].text)

        tools = {tool.name: set(tool.input_schema["properties"]) for tool in (await session.list_tools()).tools}
        assert list(tools) == ["verify", "do", "status", "show", "diff", "stop"]
        assert (tools["verify"], tools["stop"]) == ({"range", "review", "require", "mutants"}, {"run"})
        assert (await data("verify", require="proven"))["verdict"] == "PASS"
        refused = [
            ("accept", {}, "there is no tool accept"),
            ("do", {"text": "Greet", "accept": True}, "accept: Extra inputs"),
            ("show", {"run": "x"}, "run: Input should be a valid integer"),
            ("verify", {"range": "--review"}, 'there is no commit "--review"'),
            ("do", {"text": "a\0b"}, "null byte"),
        ]
        for name, arguments, why in refused:
            result = await session.call_tool(name, arguments)
            assert result.is_error and why in result.content[0].text
        run = (await data("do", text="--accept", tag=["tests"]))["run"]
        until(lambda: inbox(repo) == [(run, "delivered")])
        assert (await data("status"))["inbox"][0]["title"] == "--accept"
        assert (await data("show", run=run))["state"] == "ready"
        assert "+hello" in (await data("diff"))["patch"]
        assert "not running" in (await session.call_tool("stop", {"run": run})).content[0].text

    talk(repo, conversation)


def test_the_skill_is_written_at_the_top_and_an_edited_one_is_kept(repo):
    repo.write({".agents/skills/bus-dev/SKILL.md": "Mine.\n"})
    data = repo.at("src").ok("adopt", "--skill", "--json").json
    assert data == {"written": [".claude/skills/bus-dev/SKILL.md"], "kept": [".agents/skills/bus-dev/SKILL.md"]}
    assert repo.read(data["written"][0]).startswith("---\nname: bus-dev\n") and len(repo.status()) == 2
    assert repo.read(data["kept"][0]) == "Mine.\n"
