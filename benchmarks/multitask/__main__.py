"""Quality: accuracy, layouts. Timed: network, speed, memory."""

from benchmarks.harness import run
from benchmarks.multitask import memory, quality, speed

PARTS = {
    "accuracy": quality.accuracy,
    "layouts": quality.layouts,
    "network": speed.network,
    "speed": speed.classifying,
    "memory": memory.training,
}

if __name__ == "__main__":
    run(PARTS, __doc__)
