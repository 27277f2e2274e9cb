"""Run Claude Code, Codex, Gemini CLI and Cursor headless, behind one interface."""
