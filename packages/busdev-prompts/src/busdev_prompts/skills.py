"""The skill that teaches bus-dev to a coding agent that a person is driving."""

from pathlib import Path

# Claude Code looks in the first place, and Codex and Gemini CLI in the second.
_PLACES = (".claude/skills/bus-dev/SKILL.md", ".agents/skills/bus-dev/SKILL.md")


def skill_files() -> dict[str, str]:
    """Return the text for each path, which starts at the top of a repository."""
    return dict.fromkeys(_PLACES, (Path(__file__).parent / "scripts" / "SKILL.md").read_text(encoding="utf-8"))
