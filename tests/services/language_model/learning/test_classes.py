import numpy as np

from services.language_model.learning.classes import count_bigrams, improved, random_classes


def test_words_that_stand_in_the_same_places_share_a_class():
    random = np.random.default_rng(0)
    groups = np.arange(2, 32).reshape(3, 10)
    # Enough sentences for counts beyond the table of n log n.
    columns = [random.choice(group, 70_000) for group in groups]
    stream = np.column_stack([*columns, np.zeros(70_000)]).astype(np.int32).ravel()
    classes = improved(random_classes(33, 3, random), 3, count_bigrams(stream, 33), passes=4)
    assert sorted(classes[groups].tolist()) == [[1] * 10, [2] * 10, [3] * 10]
    assert classes[0] == 0
    assert classes[1] == classes[32] > 0
