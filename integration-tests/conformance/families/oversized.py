"""Layers beyond what one operation of the Ethos-U55 covers."""

from collections.abc import Iterator
from typing import Any

from torch import nn

from case import Case, Model, gaussian


def layer(name: str, module: nn.Module, *shape: int) -> Case:
    return Case(name, module, gaussian(shape), calibration_samples=8, test_samples=2)


def function(name: str, body: Any, *shape: int) -> Case:
    return layer(name, Model(lambda _, x: body(x)), *shape)


def cases() -> Iterator[Case]:
    yield layer("stride", nn.Conv2d(3, 8, 7, (4, 5), 3), 1, 3, 33, 41)
    yield layer("stride-depthwise", nn.Conv1d(8, 8, 9, 7, 4, 2, 8), 1, 8, 100)
    yield layer("stride-average", nn.AvgPool2d(5, 4, 2, count_include_pad=False), 1, 4, 21, 18)
    yield layer("kernel-tall", nn.Conv2d(2, 4, (100, 3), padding=1), 1, 2, 110, 5)
    yield layer("kernel-long", nn.Conv1d(1, 4, 5000, 160), 1, 1, 5800)
    yield layer("pool-tall", nn.MaxPool2d((300, 2), 1), 1, 2, 304, 3)
    yield layer("pool-tall-average", nn.AvgPool2d((300, 1), 2), 1, 2, 304, 3)
    yield layer("pool-padded", nn.AvgPool2d(11, 1, 5, count_include_pad=False), 2, 2, 12, 13)
    yield layer("padding", nn.Conv1d(2, 2, 3, padding=256, dilation=256), 1, 2, 600)
    yield layer("features", nn.Linear(70000, 4), 2, 70000)
    yield function("sum", lambda x: (x.sum(0), x.mean()), 70000, 2)
    yield function("maximum", lambda x: (x.amax(0), x.min()), 70000, 2)
    yield function("transpose", lambda x: x.permute(2, 0, 1) + 1, 3, 2, 70000)
    yield function("transpose-rank-6", lambda x: x.permute(5, 1, 4, 0, 3, 2), 2, 3, 4, 2, 5, 3)
    yield function("rank-7", lambda x: (x + x[:1]).transpose(1, 2).sum(5), 2, 3, 2, 2, 3, 2, 2)
    yield function("flip", lambda x: (x.flip(0, 1, 2, 3), x.argmax(1).flip(-1)), 2, 3, 4, 5)
    yield function("roll", lambda x: x.roll(3) * 2, 70000)
    yield function("softmax", lambda x: (4 * x).softmax(0), 3000, 2)
    yield function("argmax", lambda x: (x + 9 * (x == x.amax(0))).argmax(0), 1000, 3)
