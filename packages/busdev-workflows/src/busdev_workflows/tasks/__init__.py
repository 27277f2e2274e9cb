"""Tasks and features as commands read them."""
