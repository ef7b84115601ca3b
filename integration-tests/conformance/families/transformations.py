"""One output for each transformation that ExecuTorch's Arm backend has a pass for."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import Case, Model, Sample, gaussian


def decomposed(m: Any, x: Tensor) -> dict[str, Tensor]:
    return {
        "batch norm": m.batch_norm(x),
        "div": x / (x.flip(1).abs() + 1),
        "gelu": F.gelu(x),
        "group norm": m.group_norm(x),
        "layer norm": m.layer_norm(x),
        "leaky relu": F.leaky_relu(x, 0.2),
        "linear": m.linear(x),
        "mean": x.mean(1, keepdim=True),
        "select": x.select(2, 1),
        "softmax": x.softmax(-1),
        "sqrt": (x.abs() + 0.5).sqrt(),
        "var": x.var(-1),
    }


def fused(m: Any, x: Tensor) -> dict[str, Tensor]:
    return {
        "batch norm and activation": F.relu(m.batch_norm(m.conv(x))),
        "views": x.view(4, 48).view(2, 96).view(1, 4, 48),
        "constant arguments": x + m.linear.weight[0].exp() * torch.arange(8),
        "clones and getitems": x.clone().unbind(1)[2].clone(),
    }


def converted(m: Any, x: Tensor, i: Tensor) -> dict[str, Tensor]:
    rows = x.view(24, 8)
    return {
        "split": x.split([1, 3], 1)[1],
        "mm": rows[:8] @ rows[8:16],
        "expand": x[:, :1].expand(2, 3, 6, 8),
        "repeat": rows.repeat(2, 1, 2),
        "full_like": torch.full_like(x, 0.5) + x,
        "squeezes": x.squeeze(0).unsqueeze(2),
        "any": (i > 5).any(0),
        "min and max": x.max(1).values - x.amin(1),
        "clamps": F.hardtanh(x, -0.5, 1).clamp(max=0.75),
        "conv1d": m.conv1d(x[0].transpose(0, 1)),
        "mean to pool": x.mean((2, 3)),
        "keepdim=False": x.sum(2),
        "convolution sizes": m.strided(x),
        "ranks": x + rows[0],
        "where types": torch.where(i > 3, rows[:2], 1),
        "scalars": 2 - x * 3,
        "int64": i + 1,
        "casts": i.to(torch.int8).to(torch.int16),
    }


def with_integers() -> Sample:
    return torch.randn(1, 4, 6, 8), torch.randint(8, (2, 8))


def cases() -> Iterator[Case]:
    batch_norm = nn.BatchNorm2d(4)
    batch_norm(torch.randn(8, 4, 2, 2) * 2 + 1)
    layers = {
        "batch_norm": batch_norm,
        "group_norm": nn.GroupNorm(2, 4),
        "layer_norm": nn.LayerNorm(8),
        "linear": nn.Linear(8, 5),
        "conv": nn.Conv2d(4, 4, 3),
        "conv1d": nn.Conv1d(4, 3, 3),
        "strided": nn.Conv2d(4, 2, 3, stride=2),
    }
    yield Case("decomposed", Model(decomposed, **layers), gaussian((1, 4, 6, 8)))
    yield Case("fused", Model(fused, **layers), gaussian((1, 4, 6, 8)))
    yield Case("converted", Model(converted, **layers), with_integers)
