"""A real Claude that has used up its share of the budget goes on in its session."""

import json


def test_a_lone_claude_can_use_the_whole_of_a_days_budget(repo, model):
    """Each request costs $2, and there would be ninety. The first share is a third of the budget."""
    repo.commit({".bus/dev.yml": json.dumps({"executors": [{"agent": "claude"}], "budget": {"usd_per_day": 21}})})
    model.on("work", *({"shell": f"echo {number} >> half.txt", "tokens": 500_000} for number in range(90)))

    result = repo.run("work")

    assert result.code == 1 and "usd_per_day is 21" in result.err
    assert [round(attempt.cost_usd) for attempt in repo.ledger().attempts(1)] == [8, 8, 6]
    assert model.last("work").count("You were stopped") == 2
