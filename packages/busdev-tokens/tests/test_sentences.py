import pytest

from busdev_tokens import Catalog, TokenError


@pytest.mark.parametrize(
    ("tokens", "hint"),
    [
        (["Add parse_size(), don't wait"], """`bus-dev do 'Add parse_size(), don'"'"'t wait'`"""),
        (["fix", "the", "crash"], "`bus-dev do 'fix the crash'`"),
        (["work", "on", "the", "parser"], "`bus-dev do 'work on the parser'`"),
        (["fix \x1b[2J it"], "`bus-dev do TEXT`"),
        (["plan", "wrok", "commit"], 'did you mean "work"'),
        (["plan work"], "bus-dev list"),
    ],
)
def test_a_sentence_gets_the_hint_to_use_do_and_a_slip_does_not(tmp_path, tokens, hint):
    with pytest.raises(TokenError) as raised:
        Catalog(tmp_path, {}).expand(tokens)
    assert hint in raised.value.hint
