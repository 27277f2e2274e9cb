"""Commands for tasks, features, flows and the driver."""
