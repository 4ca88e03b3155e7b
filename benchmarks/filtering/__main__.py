"""Filters with default settings, beside their peers. The last three parts are timed."""

from benchmarks.filtering import quality, speed
from benchmarks.harness import run

run(
    {
        "reuters": quality.reuters,
        "corpora": quality.corpora,
        "off-topic": quality.off_topic,
        "few-shot": quality.few_shot,
        "paper": quality.paper,
        "scoring": speed.scoring,
        "training": speed.training,
        "rounds": speed.rounds,
    },
    __doc__,
)
