import pytest

from busdev_prompts import question_in

CHOICES = "Which?\n\n1. Days\n2. Hours\n\nI would take days."


@pytest.mark.parametrize(
    "ending",
    [
        "QUESTION: Which?",
        "question: Which?\n\n",
        "**QUESTION:** Which?",
        "**Question**: Which?",
        "**QUESTION: Which?**",
        "__Question:__ Which?",
        "## QUESTION: Which?",
        "### Question\n\nWhich?",
        "## **Question:**\nWhich?",
        "**Question**\nWhich?",
        "QUESTION:\n\nWhich?",
        "\u2753 QUESTION: Which?",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_marker_as_models_write_it(ending, newline):
    assert question_in(f"I began.\n\n{ending}".replace("\n", newline)) == ("question", "Which?", "I began.")


@pytest.mark.parametrize(
    ("answer", "kind", "text"),
    [
        ("**Blocked:** no database", "blocked", "no database"),
        ("- I began\nBLOCKED: no database", "blocked", "no database"),
        (f"QUESTION: {CHOICES}", "question", CHOICES),
        ("QUESTION: Is this it?\n\n```\na\n\nb\n```", "question", "Is this it?\n\n```\na\n\nb\n```"),
        ("QUESTION: One?\n\nQUESTION: Two?", "question", "One?\n\nQUESTION: Two?"),
        ("```\nBLOCKED: quoted\n```\n\nQUESTION: Why?", "question", "Why?"),
    ],
)
def test_the_whole_question_is_kept(answer, kind, text):
    assert question_in(answer)[:2] == (kind, text)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "It prints:\n\n```\n\nQUESTION: Which?\n```",
        "It prints:\n\n````md\n```\n\nQUESTION: Which?\n````",
        "It prints:\n\n~~~\n\nBLOCKED: by the firewall",
        "The issue says:\n\n> QUESTION: Which?",
        "It prints:\n\n    BLOCKED: by the firewall",
        "<quoted>\n\nQUESTION: Which?\n</quoted>",
        "`QUESTION:` is now a marker.",
        '"QUESTION: Which?" is what it prints.',
        "I had one QUESTION: which? The tests told me.",
        "QUESTION: Which?\n\nThe README says days, so I used days.",
        "## Question\n\nWhich?\n\n## Answer\n\nDays.",
        "Done.\n\n**Blocked:** none.",
        "Done.\n\nQUESTION:",
        "Allowed: 3\nBlocked: 5",
        "Blocked users can no longer log in.",
        "Questionnaire: added.",
    ],
)
def test_a_marker_that_is_quoted_or_passed_by_asks_nothing(answer):
    assert question_in(answer) is None
