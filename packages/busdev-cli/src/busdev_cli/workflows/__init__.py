"""Ways of running steps more than once, or in more than one place."""
