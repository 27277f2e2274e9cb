"""A change: its one stored state, the events that move it, and the view of it that every command shows."""
