import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.text.hashing import word_keys
from services.text.tokens import read_tokens


def shown(text, tokenizer="standard"):
    return " ".join(token or "|" for token in read_tokens([text], tokenizer).spell(slice(None)))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Wheat rose. Corn fell!", "wheat rose . | corn fell ! |"),
        ("A line that is\r\nwrapped\n\nA heading", "a line that is wrapped | a heading |"),
        (
            "Mr. J. Smith paid $3.50 in 2020. Why?!",
            "mr . j . smith paid $ 3 . 50 in 2020 . | why ? ! |",
        ),
        ('He said "stop." (She left.) Then', 'he said " stop . " | ( she left . ) | then |'),
        ("CAFÉ cafe\u0301 ｗｈｅａｔ", "café café wheat |"),
        ("a\u2009b\u00a0c\u3000d\x00e", "a b c d e |"),
        ("गेहूँ की कीमतें। हाँ", "गेहूँ की कीमतें । | हाँ |"),
        ("밀이 올랐다.쌀도", "밀 이 올 랐 다 . | 쌀 도 |"),
        ("小麦の価格。OK", "小 麦 の 価 格 。 | ok |"),
        ("cut \ud83d", "cut |"),
        (" \n", ""),
    ],
)
def test_the_standard_tokenizer(text, tokens):
    assert shown(text) == tokens


def test_whitespace_tokens_stay_as_typed_with_a_sentence_a_line():
    assert shown("\nThe <s> CAFÉ. Ok\r\n\n\ta,b\x00c", "whitespace") == "The <s> CAFÉ. Ok | a,b c |"


@pytest.mark.parametrize("tokenizer", ["standard", "whitespace"])
@settings(derandomize=True, deadline=None)
@given(texts=st.lists(st.text(".?\"' \nabé밀😀") | st.text(), max_size=4))
def test_each_text_of_a_batch_is_read_as_if_alone(tokenizer, texts):
    batch = read_tokens(texts, tokenizer)
    assert batch.keys.tolist() == word_keys(batch.spell(slice(None))).tolist()
    for text, start, stop in zip(texts, batch.offsets[:-1], batch.offsets[1:], strict=True):
        alone = read_tokens([text], tokenizer)
        assert batch.spell(slice(start, stop)) == alone.spell(slice(None))
        assert batch.sizes[start:stop].tolist() == alone.sizes.tolist()


def test_sizes_add_up_to_the_bytes_with_each_run_of_spaces_as_one():
    sizes = read_tokens([" é, \u3000 밀 😀 a\n"], "whitespace").sizes
    assert sizes.sum() == len("é, 밀 😀 a".encode())
