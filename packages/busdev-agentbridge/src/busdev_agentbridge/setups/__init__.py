"""How the user has set each runtime up: its login, and their own rules for it."""
