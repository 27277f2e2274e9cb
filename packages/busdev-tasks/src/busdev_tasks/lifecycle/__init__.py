"""Creating tasks and features, and moving them on."""
