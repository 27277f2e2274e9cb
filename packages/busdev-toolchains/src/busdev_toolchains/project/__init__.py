"""What a project says in its own files about the commands that check it."""
