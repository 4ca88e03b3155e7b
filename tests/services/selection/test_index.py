import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from services.selection.index import build_index, take_rows
from tests.services.selection.piles import dense, make_pile

TEXTS = ["", *make_pile([0.5, 0.5], 40)[0], " "]


def test_texts_are_as_alike_as_scikit_learn_finds_them():
    ours = dense(build_index(TEXTS, "none").rows)
    theirs = TfidfVectorizer(sublinear_tf=True).fit_transform(TEXTS).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_a_query_is_read_as_an_indexed_text_would_be():
    index = build_index(["parcels were late", "the bill"], "english")
    np.testing.assert_allclose(dense(index.read("Late parcel were zebra"))[0], dense(index.rows)[0])
    assert not dense(index.read("zebra")).any()


def test_rows_are_taken_in_the_order_asked_for():
    rows, chosen = build_index(TEXTS, "none").rows, np.array([7, 0, 3, 7, 41])
    np.testing.assert_array_equal(dense(take_rows(rows, chosen)), dense(rows)[chosen])
