"""Made-up texts, each with a few words of its subject among common ones."""

import numpy as np


def make_pile(shares, size, seed=0, telling_words=4):
    """Texts, and the subject of each. Subject 2 has the words `s2w0` to `s2w19`."""
    random = np.random.default_rng(seed)
    subjects = random.choice(len(shares), size, p=shares)
    texts = [
        " ".join(
            [f"s{subject}w{word}" for word in random.integers(20, size=telling_words)]
            + [f"common{word}" for word in random.zipf(1.3, 12) % 500]
        )
        for subject in subjects
    ]
    return texts, subjects


def dense(rows):
    matrix = np.zeros((rows.height, rows.width))
    matrix[np.repeat(np.arange(rows.height), np.diff(rows.starts)), rows.columns] = rows.values
    return matrix
