"""Scripts for the checks that a project already has."""
