import pytest

from busdev_runner.errors import UsageError
from busdev_runner.settings.project import project_document, read_settings


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / ".bus").mkdir(exist_ok=True)
        (tmp_path / ".bus/dev.yml").write_bytes(text.encode())
        return read_settings(tmp_path)

    return read


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("budget:\n  tokens_per_day: 5,000,000", "budget: {tokens_per_day: 5000000}"),
        ("budget:\n  tokens_per_day: 5 000 000", "budget: {tokens_per_day: 5000000}"),
        ("budget:\n  tokens_per_day: 500,000", "budget: {tokens_per_day: 500000}"),
        (
            "budget: {tokens_per_day: 1.5M, tokens_per_run: 200k}",
            "budget: {tokens_per_day: 1500000, tokens_per_run: 2e5}",
        ),
        ("budget: {usd_per_day: $5, usd_per_run: 2.50 USD}", "budget: {usd_per_day: 5, usd_per_run: 2.5}"),
        ("budget:\n  usd_per_day: $1,000.00", "budget: {usd_per_day: 1000}"),
        ("Budget:\r\n  USD-per-day: '20'\r\n", "budget: {usd_per_day: 20}"),
        ("sandbox: false", "sandbox: off"),
        ("sandbox: {mode: No}", "sandbox: off"),
        ("sandbox: {ports: 5432, hide: .env}", "sandbox: {ports: [5432], hide: [.env]}"),
        ("sandbox:\n  hosts: a.example, b.example", "sandbox: {hosts: [a.example, b.example]}"),
        ("checks: test", "checks: [test]"),
        ("checks: lint, test", "checks: [lint, test]"),
        ("worktree:\n  copy: .env", "worktree: {copy: [.env]}"),
        ("commit_requires_checks: yes", "commit_requires_checks: true"),
        ("executors: {agent: codex}", "executors: [{agent: codex}]"),
    ],
)
def test_a_setting_is_read_as_it_was_meant(read, typed, clean):
    assert read(typed) == read(clean) != read("")


@pytest.mark.parametrize("text", ["---\n", "# None yet\n", "budget:\nchecks:\n", "budget: {usd_per_day: null}"])
def test_what_sets_nothing_gives_the_defaults(read, text):
    assert read(text) == read("")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("checks: [a]\nbudget:\n  usd_per_day:\n", 3, "budget.usd_per_day has no value"),
        ("budget:\n  usd_per_run: 1\n  tokens_per_run: # later\n", 3, "budget.tokens_per_run has no value"),
        ("budget:\n  usd_per_day: 1,500", 2, "could be 1500 or 1.500"),
        ("budget:\n  usd_per_day: 2,50", 2, "such as 2.50, and not '2,50'"),
        ("budget:\n  usd_per_day: 20 EUR", 2, "US dollars"),
        ("budget:\n  tokens_per_day: 5.000", 2, "with no dot"),
        ("budget:\n  usd_per_day: -1", 2, "0 or more"),
        ("\nbudget: {tokens_per_day: 5,000,000}", 2, "a comma in a number"),
        ("\nbudget: {tokens_per_day: 5,000}", 2, "no commas"),
        ("# Ours\nsandbox: true", 2, "one of auto, require, off"),
        ("budget:\nusd_per_day: 5", 2, "below a line `budget:`"),
        ("executors:\n- agent: claude\n- agent: codex\n  Tier: best", 4, "executors[2].tier must be"),
        ("checks: [a]\nChecks: [b]", 2, "given twice"),
        ("checks: lint,,test", 1, "a list of names"),
    ],
)
def test_what_is_not_plain_is_refused_with_its_line_and_cause(read, text, line, cause):
    with pytest.raises(UsageError) as refusal:
        read(text)
    assert f".bus/dev.yml:{line}" in str(refusal.value)
    assert cause in f"{refusal.value} {refusal.value.hint}"


def test_a_blank_does_not_count_as_written(read, tmp_path):
    read("Sandbox: false\nbase:\nworktree: {copy: .env, setup: }")
    assert project_document(tmp_path) == {"sandbox": {"mode": False}, "worktree": {"copy": ".env"}}
