import pytest

from busdev_agentbridge.failures import diagnose


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        ("You're out of usage credits", None, "quota"),
        ("Your usage allocation has been disabled", None, "quota"),
        ("Your seat type doesn't include usage credits", None, "quota"),
        ("You have exhausted your capacity on this model.", None, "quota"),
        ("The limit is 30000 tokens a minute, so the prompt is too long", 429, "quota"),
        ("AWS credentials expired or invalid", None, "login"),
        ("Policy-restricted capacity is unavailable. Please try again later.", None, "overloaded"),
        ("Server is temporarily limiting requests (not your usage limit)", None, "overloaded"),
        ("Server is temporarily limiting requests (not your usage limit)", 429, "overloaded"),
        ("No capacity available for model flash on the server", 429, "overloaded"),
        ("Prompt is too long", 400, "context"),
        ("Codex ran out of room in the model's context window.", None, "context"),
        ("Your input exceeds the context window of this model.", None, "context"),
        ('{"code": "context_length_exceeded"}', 400, "context"),
        ("This model's maximum context length is 128000 tokens.", 500, "context"),
        ("The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", 400, "context"),
        ("context deadline exceeded", None, "other"),
        ("File name is too long", None, "other"),
    ],
)
def test_a_limit_is_known_by_its_words(error, status, cause):
    assert diagnose(error, status)[0] == cause
