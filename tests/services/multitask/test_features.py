import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from services.artifact import ignore_progress
from services.multitask.learning import sampling, svms
from services.multitask.learning.sampling import read_sample
from services.multitask.learning.svms import learn_linear
from services.multitask.linear.features import BLOCK_WEIGHTS, BLOCKS, feature_keys
from services.multitask.linear.scores import compile_linear, linear_scores
from services.multitask.tokens import read_tokens
from services.text.hashing import word_keys

TEXTS = ["red red red bicycle", "a red bicycle!", "닭 소리", "smoke " + "abcdefg hij " * 200, ""]
LABELS = np.array([[0], [0], [1], [2], [1]], dtype=np.int32)


def plain_blocks(text):
    words = re.findall(r"\w+|\S", text)
    marked = ["^", *words, "^"]
    spelled = [f" {unicodedata.normalize('NFD', word)} " for word in text.split()] or ["  "]
    ends = range(1, min(len(words), 3) + 1)
    return [
        [*words, *pairwise(marked)],
        [("first", *words[:size]) for size in ends] + [("last", *words[-size:]) for size in ends],
        [
            (word, other)
            for at, word in enumerate(words[:40])
            for other in words[:40][at + 1 : at + 5]
        ],
        [
            word[at : at + size]
            for word in spelled
            for size in (2, 3, 4, 5)
            for at in range(len(word) - size + 1)
        ],
        [
            text[at : at + size]
            for size in (1, 2, 3)
            for at in range(len(text) - size + 1)
            if text[at] >= "가"
        ],
    ]


def blocks_of(texts):
    keys, starts = feature_keys(read_tokens(texts))
    return np.split(keys, starts[1:-1])


def test_tokens_are_normalised_and_keep_punctuation():
    read = read_tokens(["\n ＣAFÉ\u2009is\x00Open?! ", "गेहूँ 밀값 小麦"])
    assert "".join(map(chr, read["characters"].keys)) == "café is open?!" + "गेहूँ 밀값 小麦"
    words = ["café", "is", "open", "?", "!", "गेहूँ", "밀값", "小", "麦"]
    assert read["words"].keys.tolist() == word_keys(words).tolist()
    assert read["words"].starts.tolist() == [0, 5, 9]


@settings(deadline=None, derandomize=True, max_examples=60)
@given(
    st.lists(
        st.text("ab ?가닭", max_size=80).map(lambda text: " ".join(text.split())),
        min_size=1,
        max_size=3,
    )
)
def test_keys_repeat_exactly_as_the_plain_features_do(texts):
    plain = [block for text in texts for block in plain_blocks(text)]
    computed = blocks_of(texts)
    assert list(map(len, computed)) == list(map(len, plain))
    features = Counter(
        (row % BLOCKS, feature) for row, block in enumerate(plain) for feature in block
    )
    assert sorted(Counter(np.concatenate(computed).tolist()).values()) == sorted(features.values())


def test_scores_are_sublinear_tf_idf_times_the_stored_weights():
    arrays = learn_linear(TEXTS, LABELS, [3], ignore_progress)
    keys = arrays["feature_keys"]
    levels = np.zeros(3 * len(keys))
    levels[np.unpackbits(arrays["linear_nonzero"])[: len(levels)] == 1] = arrays["linear_levels"]
    weights = levels.reshape(-1, 3) * arrays["linear_scales"][:, None]
    texts = [*TEXTS, "unknown red words"]
    expected = np.tile(arrays["linear_biases"], (len(texts), 1))
    for row, block in enumerate(blocks_of(texts)):
        counts = (keys[:, None] == block).sum(axis=1)
        if counts.any():
            vector = (counts > 0) * (1 + np.log(np.maximum(counts, 1))) * arrays["feature_rarities"]
            vector *= BLOCK_WEIGHTS[row % BLOCKS] / np.linalg.norm(vector)
            expected[row // BLOCKS] += vector @ weights
    computed = linear_scores(compile_linear(arrays, 3), read_tokens(texts))
    np.testing.assert_allclose(computed, expected, atol=1e-5)
    assert computed[:4].argmax(axis=1).tolist() == [0, 0, 1, 2]


def test_the_weights_have_a_bound(monkeypatch):
    monkeypatch.setattr(svms, "MOST_WEIGHTS", 60)
    assert len(learn_linear(TEXTS, LABELS, [3], ignore_progress)["feature_keys"]) == 20


def test_a_large_corpus_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLED_CHARACTERS", 10)
    sample = read_sample(list("abcdefghijklmnopqrstuvwxy"))["characters"]
    assert "".join(map(chr, sample.keys)) == "adgjmpsvy"
