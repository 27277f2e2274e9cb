"""Git's hooks in the commands of this package: a `HookRunner` decides how each is started."""
