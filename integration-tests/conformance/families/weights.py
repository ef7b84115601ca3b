"""Weights in other types than float32."""

from collections.abc import Iterator

import torch
from torch import nn

from case import Case, Model, gaussian


def network(dtype: torch.dtype) -> Model:
    """It takes and returns float32, since NumPy has no bfloat16."""
    layers = nn.Sequential(
        nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 6 * 5, 16)
    )
    return Model(lambda m, x: m.layers(x.to(dtype)).float(), layers=layers.to(dtype))


def cases() -> Iterator[Case]:
    for dtype in torch.float16, torch.bfloat16, torch.float64:
        yield Case(str(dtype).removeprefix("torch."), network(dtype), gaussian((1, 3, 8, 7)))
