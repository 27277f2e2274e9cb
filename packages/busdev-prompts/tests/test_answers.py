import pytest

from busdev_prompts import close_fence, commit_message_fault, parse_commit_answer, unfence

MESSAGE = "Refuse empty input\n\nIt used to crash."


@pytest.mark.parametrize(
    "answer",
    [
        "@",
        "\n@  \n\n",
        "<commit-message>\n@\n</commit-message>",
        "I will use <commit-message> tags.\n<commit-message>@</commit-message>\nDone!",
        "```\n<commit-message>\n@\n</commit-message>\n```",
        "<commit-message>\n```\n@\n```\n</commit-message>",
        "<commit-message>\n@",
        "<commit-message>\nDraft\n</commit-message>\nBetter:\n<commit-message>\n@\n</commit-message>",
        "<commit-message>@</commit-message><split-plan>None.</split-plan>",
        "```\n@\n```",
        "Here is the commit message:\n\n```text\n@\n```\n\nLet me know if you want changes.",
        "Sure! I read the diff.\n\n~~~\n@\n~~~\nThen run:\n```\ngit commit\n```",
        "The diff adds a check.\n\nSuggested commit message:\n```\n@\n```",
        "The diff adds a check on the input.\n\n```\n@\n```",
        "**Commit message:**\n\n@",
        "Proposed commit:\n\n```\n@\n```",
        "**Commit message**\n\n```\n@\n```",
        "Sure. <commit-message>\n@\n</commit-message>",
        "I reviewed the diff. It adds a check.\n\n@",
        "<think>\nIt adds a check.\n\n```\nif not x\n```\n</think>\n\n@",
        "<Thinking>Hm.</Thinking><reasoning>So.</reasoning>\nHere is the message:\n@",
        "<thinking>Hm.\n<commit-message>\n@\n</commit-message>",
        "<commit-message>\n<think>Hm.</think>\n@\n</commit-message>",
        "Here you go:\n\n@\n\nLet me know if that works.",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_message_is_kept(answer, newline):
    assert parse_commit_answer(answer.replace("@", MESSAGE).replace("\n", newline)) == (MESSAGE, "")


@pytest.mark.parametrize(
    "message",
    [
        "Explain the commit message format\n\nWrite a message like this:\n\n```\nAdd x\n```\n\nNothing else changes.",
        "Add an example\n\n```json\n{}\n```",
        "Parse <commit-message> tags",
        "fix: handle #12\n\n# not a comment",
        "Strip <think>...</think> from answers",
        "i18n: add Finnish",
        "Show the split plan on stderr",
    ],
)
def test_a_plain_message_is_taken_as_it_is(message):
    assert parse_commit_answer(message) == (message, "")
    assert parse_commit_answer(f"<commit-message>\n{message}\n</commit-message>") == (message, "")


def test_a_message_in_tags_is_never_cut():
    message = "Print advice\n\nSplit plan: now shown on stderr.\n\nLet me know is a phrase."
    assert parse_commit_answer(f"<commit-message>\n{message}\n</commit-message>") == (message, "")


@pytest.mark.parametrize(
    "answer", ["", " \n", "```\n```", "<commit-message>\n</commit-message>", "Here is the message:"]
)
def test_an_empty_answer_gives_an_empty_message(answer):
    assert parse_commit_answer(answer).message == ""


@pytest.mark.parametrize(
    "answer",
    [
        "<commit-message>Add x</commit-message>\n<split-plan>\n1. a\n2. b\n</split-plan>",
        "<split-plan>1. a\n2. b</split-plan>\n<commit-message>Add x</commit-message>",
        "Add x\n\n**Split plan:**\n1. a\n2. b",
    ],
)
def test_the_split_plan_is_kept_apart(answer):
    assert parse_commit_answer(answer) == ("Add x", "1. a\n2. b")


@pytest.mark.parametrize(
    "answer", ["I'm sorry, but I can't see any diff. Could you paste it?", "Which of the changes is the main one?"]
)
def test_a_refusal_or_a_question_is_no_message(answer):
    assert parse_commit_answer(answer).message == ""


def test_a_blank_line_follows_the_subject():
    assert parse_commit_answer("<commit-message>Add x\nIt was missing.</commit-message>").message == (
        "Add x\n\nIt was missing."
    )


def test_control_characters_never_reach_git():
    assert parse_commit_answer("\ufeffAdd\x00 x\x07").message == "Add x"


@pytest.mark.parametrize(
    ("answer", "content"),
    [
        ("", ""),
        ("````sh\n#!/bin/sh\necho hi\n````", "#!/bin/sh\necho hi\n"),
        ("Here is the script:\r\n```sh\r\necho hi\r\n```\r\nEnjoy.", "echo hi\n"),
        ("```\nRun:\n```\nmake\n```\nThen stop.\n```", "Run:\n```\nmake\n```\nThen stop.\n"),
        ("The design is simple.\n\n```json\n[1]\n```\nSee:\n```\nx\n```", "[1]\n"),
    ],
)
def test_unfence_takes_the_file_out(answer, content):
    assert unfence(answer) == content


@pytest.mark.parametrize(
    "content",
    [
        '{"a": 1}\n',
        "#!/bin/sh\ncat <<EOF\n```json\n{}\n```\nEOF\n",
        "Run the tests.\n```\nmake test\n```\nThen report.\n",
        "Review {{MODULE_NAME}} and reply so:\n```json\n{}\n```\n",
    ],
)
def test_unfence_leaves_a_bare_file_alone(content):
    assert unfence(content) == content


@pytest.mark.parametrize("subject", ["", "wip", "WIP.", "chore: update", "Various fixes", "...", "Add x and y, " * 16])
def test_a_subject_that_says_nothing_or_too_much_is_a_fault(subject):
    assert commit_message_fault(f"{subject}\n\n" + "Why." * bool(subject))


@pytest.mark.parametrize("subject", ["Fix the wip counter", "fix: update the parser", "修正", "Update README.md"])
def test_a_short_precise_subject_is_no_fault(subject):
    assert commit_message_fault(f"{subject}\n\n{'A long body. ' * 30}") is None


@pytest.mark.parametrize(
    ("text", "closing"),
    [
        ("See:\n```py\nx = 1", "\n```"),
        ("````\n```\nx\n```", "\n````"),
        ("- See:\n  ~~~\n  x\n```", "\n  ~~~"),
        ("```\nx\n```py", "\n```"),
        ("```\r\nx\r\n```\r\n", ""),
        ("```x``` is inline", ""),
    ],
)
def test_only_an_open_fence_is_closed(text, closing):
    assert close_fence(text) == text + closing
