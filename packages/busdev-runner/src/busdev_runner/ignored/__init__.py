"""The files that Git ignores in the user's checkout: copied before a step, named if it harms them, and put back."""

# The kind of fact that holds, by tree, the paths that Git ignored until an agent changed the rules.
UNCOVERED = "uncovered"
