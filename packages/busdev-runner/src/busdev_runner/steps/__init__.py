"""The built-in steps, one module each. A module's `STEP` is its entry in the registry."""
