"""The paper's network in PyTorch, fed the same symbols in batches of similar length."""

import math

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout

from services.multitask.learning.layers import LABEL_SMOOTHING
from services.multitask.learning.schedule import BATCH_SIZE, LEARNING_RATE
from services.multitask.network.pooling import BOUNDARY
from services.multitask.network.wiring import EMBEDDING_SIZE

PREDICTION_BATCH = 128


class TorchNetwork(nn.Module):
    def __init__(self, wiring, symbol_count, class_counts):
        super().__init__()
        (channel,) = wiring.channels
        self.embedding = nn.Embedding(symbol_count, EMBEDDING_SIZE)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(EMBEDDING_SIZE, channel.filters, width) for width in channel.widths
        )
        self.reads = torch.from_numpy(wiring.reads)
        self.outputs = nn.ModuleList(nn.Linear(self.reads.shape[1], size) for size in class_counts)

    def forward(self, symbols):
        embedded = self.embedding(symbols).transpose(1, 2)
        # amax is the faster way forward, and max the faster way back.
        pool = (lambda maps: maps.max(2).values) if self.training else (lambda maps: maps.amax(2))
        features = torch.cat([pool(layer(embedded)) for layer in self.convolutions], 1).relu()
        return [
            output(dropout(features[:, reads], 0.5, self.training))
            for output, reads in zip(self.outputs, self.reads, strict=True)
        ]

    def fit(self, batches, labels, epochs):
        self.train()
        labels = torch.from_numpy(labels).long()
        optimiser = torch.optim.Adam(self.parameters(), LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, epochs * len(batches))
        for _ in range(epochs):
            for batch in np.random.default_rng(0).permutation(len(batches)):
                rows, symbols = batches[batch]
                optimiser.zero_grad()
                sum(
                    cross_entropy(logits, truth, label_smoothing=LABEL_SMOOTHING)
                    for logits, truth in zip(self(symbols), labels[rows].T, strict=True)
                ).backward()
                optimiser.step()
                schedule.step()

    @torch.inference_mode()
    def predict(self, batches):
        self.eval()
        return [self(symbols) for _, symbols in batches]


def bucket(sequences, size=BATCH_SIZE):
    """Batches of rows and their padded symbols, with next to no padding."""
    texts = torch.from_numpy(sequences.symbols).split(np.diff(sequences.starts).tolist())
    order = np.argsort(np.diff(sequences.starts))
    return [
        (rows, nn.utils.rnn.pad_sequence([texts[row] for row in rows], True, BOUNDARY))
        for rows in np.array_split(order, math.ceil(len(order) / size))
    ]
