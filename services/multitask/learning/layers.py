"""The network as it learns: channels, an optional hidden layer, and an output layer a task."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from services.artifact import Progress
from services.multitask.labels import UNLABELLED, Labels
from services.multitask.learning.convolution import Convolution
from services.multitask.learning.schedule import choose_steps
from services.multitask.network.pooling import Sequences
from services.multitask.network.products import multiply
from services.multitask.network.wiring import Wiring
from services.multitask.tokens import Unit
from services.numerics.adam import Parameter, corrected_rate, update
from services.numerics.arrays import Floats, Ids, Indices
from services.numerics.kernels import kernel
from services.numerics.softmax import normalise

LABEL_SMOOTHING = 0.1


class Dense:
    """A fully connected layer. Its outputs are padded with zeros to whole lanes."""

    def __init__(self, inputs: int, outputs: int, random: np.random.Generator) -> None:
        self.weights = Parameter.of(random.uniform(-1, 1, (inputs, outputs)) / inputs**0.5)
        self.bias = Parameter.zeros(1, outputs)
        self.size = outputs

    def forward(self, inputs: Floats) -> Floats:
        self._inputs = inputs
        outputs = np.empty((len(inputs), self.bias.values.size), dtype=np.float32)
        multiply(inputs, self.weights.values, outputs)
        outputs += self.bias.values
        return outputs

    def backward(self, gradient: Floats) -> Floats:
        np.matmul(self._inputs.T, gradient, out=self.weights.gradient)
        np.add.reduce(gradient, out=self.bias.gradient[0])
        return gradient @ self.weights.values.T

    def update(self, rate: float) -> None:
        update(self.weights, rate)
        update(self.bias, rate)


class Network:
    """The layers of a wiring, over texts that are named by their rows."""

    def __init__(
        self,
        wiring: Wiring,
        inputs: Mapping[Unit, tuple[Sequences, int]],
        class_counts: Sequence[int],
        seed: int,
    ) -> None:
        """`inputs` holds the texts in each unit, and how many symbols that unit has."""
        self.random = random = np.random.default_rng(seed)
        self.reads = wiring.reads
        self.convolutions = [
            Convolution(channel, *inputs[channel.unit], random) for channel in wiring.channels
        ]
        edges = [0, *accumulate(len(convolution.widths) for convolution in self.convolutions)]
        self._columns = [slice(start, stop) for start, stop in pairwise(edges)]
        self.hidden = Dense(edges[-1], wiring.hidden_units, random) if wiring.hidden_units else None
        self.outputs = [Dense(self.reads.shape[1], count, random) for count in class_counts]

    def fit(self, labels: Labels, epochs: int, progress: Progress) -> None:
        """Learn from every text, at a rate that falls to zero."""
        layers: list[Convolution | Dense] = [
            *self.convolutions,
            *self.outputs,
            *filter(None, [self.hidden]),
        ]
        batch_size, first_rate = choose_steps(len(labels))
        steps, step = epochs * math.ceil(len(labels) / batch_size), 0
        for _ in range(epochs):
            order = self.random.permutation(len(labels))
            for start in range(0, len(order), batch_size):
                self.backpropagate(order[start : start + batch_size], labels)
                rate = corrected_rate(first_rate * (1 - step / steps), step + 1)
                for layer in layers:
                    layer.update(rate)
                step += 1
                if step % 100 == 0:
                    progress(step / steps)

    def backpropagate(self, rows: Indices, labels: Labels) -> float:
        """Leave a batch's gradients in the parameters, and return its loss."""
        peaks = [convolution.forward(rows, self.random) for convolution in self.convolutions]
        pooled = features = np.maximum(np.concatenate(peaks, axis=1), 0)
        if self.hidden:
            features = np.maximum(self.hidden.forward(pooled), 0)

        loss = 0.0
        gradient = np.zeros(features.shape, dtype=np.float32)
        for task, (output, reads) in enumerate(zip(self.outputs, self.reads, strict=True)):
            coins = self.random.bit_generator.random_raw((len(rows), len(reads) // 64 + 1))
            inputs = drop_half(features, reads, coins)
            logits = output.forward(inputs)
            loss += replace_by_gradient(logits, labels[rows, task], output.size)
            add_back(output.backward(logits), inputs, reads, gradient)

        if self.hidden:
            gradient = self.hidden.backward(gradient) * (pooled > 0)
        for convolution, columns in zip(self.convolutions, self._columns, strict=True):
            convolution.backward(gradient[:, columns])
        return loss


@kernel
def drop_half(features: Floats, reads: Indices, coins: NDArray[np.uint64]) -> Floats:
    """features[:, reads] after dropout. Each input has its own bit of `coins`, duplicates too."""
    inputs = np.empty((len(features), len(reads)), dtype=np.float32)
    for text in range(len(features)):
        for index, feature in enumerate(reads):
            kept = coins[text, index >> 6] >> np.uint64(index & 63) & np.uint64(1)
            scale = np.float32(2 * np.int32(kept))
            inputs[text, index] = scale * features[text, np.uint64(feature)]
    return inputs


@kernel
def add_back(
    slopes: Floats,
    inputs: Floats,
    reads: Indices,
    gradient: Floats,
) -> None:
    """Go back through dropout and the rectifier: an input above zero has passed them both."""
    for text in range(len(inputs)):
        for index, feature in enumerate(reads):
            passed = np.float32(2 * (inputs[text, index] > 0))
            gradient[text, np.uint64(feature)] += passed * slopes[text, index]


@kernel
def replace_by_gradient(logits: Floats, labels: Ids, classes: int) -> float:
    """Return the batch's mean smoothed cross-entropy, and turn the logits into its gradient."""
    texts = len(logits)
    floor, peak = LABEL_SMOOTHING / classes, 1 - LABEL_SMOOTHING
    loss = 0.0
    for text, label in enumerate(labels):
        row = logits[text, :classes]
        if label == UNLABELLED:
            row.fill(0)
            continue
        # The target is `floor` for every class, and `peak` more for the label.
        loss -= peak * row[label]
        for logit in row:
            loss -= floor * logit
        loss += normalise(row)
        row[label] -= peak
        for index in range(classes):
            row[index] = (row[index] - floor) / texts
    return loss / texts
