"""Recurrent layers and cells, and state that is carried from call to call."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn

from case import Case, Model, Sample, gaussian

CACHE_LENGTH = 8


def layer(name: str, module: nn.Module, *shapes: tuple[int, ...]) -> Case:
    """The inputs after the first are the initial state."""

    def body(m: Any, x: Tensor, *state: Tensor) -> Any:
        return m.layer(x, state[0] if len(state) == 1 else state or None)

    return Case(name, Model(body, layer=module), gaussian(*shapes), calibration_samples=256)


def streaming(m: Any, x: Tensor) -> Tensor:
    y, (h, c) = m.lstm(x, (m.h, m.c))
    m.h.copy_(h)
    m.c.copy_(c)
    return torch.relu(m.head(y[:, -1]))


def ring(m: Any, x: Tensor) -> Tensor:
    m.ring.index_copy_(2, m.position, x)
    m.position.copy_((m.position + 1) & (CACHE_LENGTH - 1))
    return torch.tanh(m.head(m.ring.flatten(1)))


def cache(m: Any, x: Tensor, position: Tensor) -> Tensor:
    m.cache[:, :, position] = m.keys(x)
    return torch.tanh(m.head(m.cache.flatten(1)))


def cases() -> Iterator[Case]:
    lstm = nn.LSTM(6, 12, 2, batch_first=True, bidirectional=True)
    yield from layer("lstm-stacked", lstm, (2, 3, 6)).in_both_spellings()
    yield layer(
        "lstm-projected", nn.LSTM(6, 12, proj_size=5, bias=False), (4, 3, 6), (1, 3, 5), (1, 3, 12)
    )
    yield layer("lstm-unbatched", nn.LSTM(6, 12), (5, 6), (1, 12), (1, 12))
    gru = nn.GRU(6, 12, 2, bidirectional=True)
    yield from layer("gru-stacked", gru, (3, 2, 6), (4, 2, 12)).in_both_spellings()
    yield layer("gru-without-bias", nn.GRU(6, 12, bias=False, batch_first=True), (1, 6, 6))
    yield layer("rnn-tanh", nn.RNN(6, 12, bidirectional=True), (4, 2, 6))
    yield layer("rnn-relu", nn.RNN(6, 12, 2, nonlinearity="relu"), (4, 6), (2, 12))
    yield layer("lstm-cell", nn.LSTMCell(6, 12), (3, 6), (3, 12), (3, 12))
    yield layer("gru-cell", nn.GRUCell(6, 12), (6,), (12,))
    yield layer("rnn-cell", nn.RNNCell(6, 12), (3, 6))

    states = {name: torch.randn(1, 1, 12) / 4 for name in "hc"}
    model = Model(streaming, lstm=nn.LSTM(6, 12, batch_first=True), head=nn.Linear(12, 8), **states)
    yield from Case("streaming-lstm", model, gaussian((1, 2, 6))).in_both_spellings()

    head = nn.Linear(2 * CACHE_LENGTH * 4, 8)
    rows = torch.randn(1, 2, CACHE_LENGTH, 4)
    model = Model(ring, ring=rows, position=torch.tensor([3]), head=head)
    yield Case("ring-buffer", model, gaussian((1, 2, 1, 4)), test_samples=12)

    positions = count()

    def token() -> Sample:
        return torch.randn(1, 2, 1, 4), torch.tensor([next(positions) % CACHE_LENGTH])

    model = Model(cache, cache=torch.zeros_like(rows), keys=nn.Linear(4, 4), head=head)
    yield from Case("cache", model, token).in_both_spellings()
