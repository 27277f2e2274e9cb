from .editing import split_ids as split_ids
from .showing import listing as listing
from .words import Id as Id, Slug as Slug, Worktree as Worktree
