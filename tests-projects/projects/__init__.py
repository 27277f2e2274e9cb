"""The projects: how a contributor sets each up, and three changes that an agent might make to it."""

from projects import compiled, node, python
from projects.recipe import Change, Recipe

RECIPES = (*node.RECIPES, *python.RECIPES, *compiled.RECIPES)

__all__ = ["RECIPES", "Change", "Recipe"]
