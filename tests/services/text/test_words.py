import itertools
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.text.characters import HANGUL, LETTER, SYMBOL, character_kinds, pack
from services.text.normalising import lower_ascii, normalise, original_spans, pack_normalised
from services.text.words import LONGEST_WORD, read_words

AWKWARD = "aZe9 \n\0$é\u0301ßİﬁｗ½밀가ㅋ\u1100\u1161\u11a8小のｶﾞกे\xad😀\ufe0f\ud83d"
texts = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=40)


def spelled(text):
    words = read_words([text])
    return words.spell(np.arange(len(words.keys)))


def plain_words(text):
    kinds = character_kinds()
    for kind, group in itertools.groupby(normalise(text), lambda c: min(kinds[ord(c)], HANGUL)):
        run = "".join(group)
        if kind == LETTER:
            yield run
        elif kind == SYMBOL:
            yield from run
        elif kind == HANGUL:
            for start in range(len(run)):
                yield from (
                    run[start:end] for end in range(start + 1, min(start + 3, len(run)) + 1)
                )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n Wheat\r\nprices, up 3%!\n", ["wheat", "prices", "up", "3"]),
        ("a\u2009b\xa0c\u3000d\0e", ["a", "b", "c", "d", "e"]),
        ("밀 가격", ["밀", "가", "가격", "격"]),
        ("小麦の", ["小", "小麦", "小麦の", "麦", "麦の", "の"]),
        ("ข้า", ["ข", "ข้", "ข้า", "้", "้า", "า"]),
        ("गेहूँ की कीमतें", ["गेहूँ", "की", "कीमतें"]),
        ("CAFÉ café cafe\u0301 ｗｈｅａｔ wh\xadeat", ["café"] * 3 + ["wheat"] * 2),
        ("£5 ❤\ufe0f", ["£", "5", "❤"]),
        ("cut \ud83d off", ["cut", "off"]),
        ("x" * 1000, ["x" * LONGEST_WORD]),
        ("  ", []),
    ],
)
def test_words_of_awkward_texts(text, words):
    assert spelled(text) == words


@given(st.lists(texts, max_size=4))
def test_the_walk_matches_its_plain_statement(batch):
    words = read_words(batch)
    for text, (start, end) in zip(batch, itertools.pairwise(words.offsets), strict=True):
        assert words.spell(np.arange(start, end)) == [
            word[:LONGEST_WORD] for word in plain_words(text)
        ]
    expected = [word for text in batch for word in plain_words(text)]
    keyed = set(zip(expected, words.keys.tolist(), strict=True))
    assert len(keyed) == len(set(expected)) == len(set(words.keys))


def test_every_ascii_character_is_read_as_its_kind_says():
    text = "".join(f"a{chr(code)}B " for code in range(128))
    assert spelled(text) == list(plain_words(text))


def test_a_word_has_one_key_wherever_it_stands_and_whatever_its_length():
    for length in range(1, 70):
        word = "w" * (length - 1)
        keys = read_words([f"{word}a {word}b", f"“{word.upper()}A”{word}b"]).keys.tolist()
        assert keys[:2] == keys[2:] != keys[:1:-1]


@given(st.lists(st.lists(texts | st.just("Plain ASCII, for longer than a gap")).map("".join)))
def test_normalising_only_stretches_changes_nothing(batch):
    codes, offsets = pack_normalised(batch)
    expected = pack([normalise(text) for text in batch])
    assert lower_ascii(codes).tolist() == expected.codes.tolist()
    assert offsets.tolist() == expected.offsets.tolist()


@given(texts)
def test_spans_cover_their_words_in_the_text_as_sent(text):
    spans = original_spans(text, read_words([text]).spans)
    for word, (start, end) in zip(spelled(text), spans, strict=True):
        assert word in normalise(text[start:end])


def test_spans_are_tight_after_characters_that_change_length():
    text = unicodedata.normalize("NFD", "Straße ﬁn café 밀 wheat")
    spans = original_spans(text, read_words([text]).spans)
    assert [text[start:end] for start, end in spans] == text.split()
