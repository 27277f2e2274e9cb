"""Random dirty trees, agent misdeeds and signals, against bus-dev as a black box."""
