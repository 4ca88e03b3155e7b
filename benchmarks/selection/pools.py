"""The corpora as pools to review, and what every table of them shares."""

from collections import Counter

import numpy as np

from benchmarks.harness import read_rows
from services.corpus import fingerprints

TOPICS = 12
STARTS = 3


def read_split(data, corpus, *splits):
    folder = data / "filtering" / corpus
    return [row for split in splits for row in read_rows(folder / f"{split}.jsonl.gz")]


def commonest_topics(rows, count):
    counts = Counter(topic for row in rows for topic in row["topics"])
    return [topic for topic, _ in counts.most_common(count)]


def truth_of(rows, topic):
    return np.array([topic in row["topics"] for row in rows])


def with_median(lines):
    """The lines of a table as they come, and then the median of each column."""
    seen = []
    for line in lines:
        seen.append(line[1:])
        yield line
    medians = np.median(seen, axis=0).tolist()
    cells = zip(medians, seen[0], strict=True)
    yield ["**Median**", *(f"{cell:,g}" if isinstance(like, int) else cell for cell, like in cells)]


def distinct(rows):
    """termsift offers one copy of a text, so the peer is spared the others too."""
    first = np.unique(fingerprints([row["text"] for row in rows]), return_index=True)[1]
    return [rows[place] for place in np.sort(first)]
