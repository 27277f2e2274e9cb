"""Running agents and checks in the sandbox: when, under which policy, and what is said of a refusal."""
