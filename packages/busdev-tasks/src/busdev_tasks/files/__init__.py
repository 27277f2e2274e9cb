"""Reading and writing task, feature and milestone files."""
