import pytest
from hypothesis import given
from hypothesis import strategies as st

from seasons.common.errors import Invalid
from seasons.score_text import parse, show


@given(st.integers(-(2**63), 2**63), st.sampled_from([None, "number", "duration"]), st.integers(0, 6))
def test_a_shown_score_reads_back_as_itself(score, score_format, decimals):
    assert parse(show(score, score_format, decimals), score_format, decimals) == score


@pytest.mark.parametrize(
    ("text", "score_format", "decimals", "score"),
    [
        ("56.905", "duration", 3, 56_905),
        ("2:08:37", "duration", 0, 7717),
        ("2:08:37", "duration", 2, 771_700),
        ("75:00", "duration", 0, 4500),
        ("-0:00.5", "duration", 3, -500),
        (" 12.5 ", "number", 2, 1250),
        ("12.500", "number", 2, 1250),
        ("+7", None, 0, 7),
    ],
)
def test_a_score_may_be_typed_in_a_shorter_or_longer_way(text, score_format, decimals, score):
    assert parse(text, score_format, decimals) == score


@pytest.mark.parametrize(
    ("text", "score_format", "decimals", "message"),
    [
        ("56.9051", "duration", 3, "more decimals than the board's 3"),
        ("1.5", None, 0, "the board has none"),
        ("1:60", "duration", 3, "a time such as 4:43.000 or 1:02:03.000"),
        ("1:5", "duration", 0, "a time such as 4:43 "),
        ("1:02:03:04", "duration", 0, "a time such as"),
        ("1:02", "number", 2, "a number such as 12.50"),
        ("1,250", "number", 3, "a number such as"),
        ("1e3", None, 0, "a whole number"),
        ("", None, 0, "a whole number"),
        ("9" * 5000, None, 0, "a whole number"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_text_that_is_not_exactly_a_score_is_refused(text, score_format, decimals, message):
    with pytest.raises(Invalid, match=message):
        parse(text, score_format, decimals)
