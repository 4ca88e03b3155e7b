import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from services.text.batches import batches
from services.text.counting import count_ids, number_pairs
from services.text.hashing import MISSING, Numbering, find_all, id_table, word_keys
from services.text.languages import Language
from services.text.terms import StemCache, read_terms
from services.text.vocabulary import index_texts, words_from_array, words_to_array
from services.text.words import read_words

TEXTS = ["Prices rose; the price is rising. Prices!", "", "밀 가격 $ " + "y" * 100, "prices rose"]


def test_scoring_finds_the_ids_that_training_gave():
    vocabulary, sequences = index_texts(TEXTS, "english")
    keys = read_terms(TEXTS, "english").keys
    assert find_all(id_table(word_keys(vocabulary.terms)), keys).tolist() == sequences.ids.tolist()
    assert (vocabulary.terms[0], vocabulary.spellings[0]) == ("price", "prices")


@pytest.mark.parametrize(("language", "terms"), [("german", 1), ("none", 2)])
def test_the_language_decides_which_forms_are_joined(language, terms):
    assert len(set(read_terms(["Häuser Haus"], language).keys)) == terms


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ValidationError, match="'english'"):
        TypeAdapter(Language).validate_python("klingon")


def test_a_full_stem_cache_still_stems():
    cache = StemCache("english", capacity=4)
    for count in (3, 3, 50, 2, 50):
        words = read_words([" ".join(f"a{number}walking" for number in range(count))])
        cache.stem(words)
        assert words.keys.tolist() == word_keys([f"a{n}walk" for n in range(count)]).tolist()


def test_pairs_stay_inside_a_text_and_do_not_overlap():
    vocabulary, sequences = index_texts(["a b a b", "c", "밀 가격"], "english")
    pairs, pair_ids = number_pairs(sequences)
    spelled = [" ".join(vocabulary.terms[term] for term in pair) for pair in pairs]
    assert spelled == ["a b", "b a", "밀 가"]
    counts = count_ids(pair_ids, sequences.offsets, len(pairs))
    assert [counts.row(text)[1].tolist() for text in range(3)] == [[2, 1], [], [1]]


@given(st.lists(st.lists(st.integers(1, 60) | st.integers(-(2**63), -1))))
def test_numbering_grows_like_a_dict(chunks):
    numbering, expected = Numbering(), {}
    for chunk in chunks:
        ids, _ = numbering.add(np.array(chunk, dtype=np.int64))
        assert ids.tolist() == [expected.setdefault(key, len(expected)) for key in chunk]
    assert numbering.keys().tolist() == list(expected)
    assert find_all(id_table(numbering.keys()), np.array([61])) == MISSING


def test_batches_cover_every_text_once():
    texts = ["", "x" * 200_000, "y"] * 3 + [""] * 5000
    assert [text for batch in batches(texts) for text in texts[batch]] == texts


def test_words_survive_an_artifact():
    words = ["wheat", "밀", "$"]
    assert words_from_array({"words": words_to_array(words)}, "words") == words
