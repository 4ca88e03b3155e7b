"""Language models beside KenLM, whose `lmplz` and `build_binary` must be on the PATH.

Quality: perplexity, oddity, topics, memory. Timed: scoring, options, training.
"""

from benchmarks.harness import run
from benchmarks.language_model.quality import oddity, perplexity, topics
from benchmarks.language_model.speed import memory, options, scoring, training

if __name__ == "__main__":
    parts = perplexity, oddity, topics, memory, scoring, options, training
    run({part.__name__: part for part in parts}, __doc__)
