"""Models that bring their own scales, and weights that are computed from others."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.ao.quantization.fx._decomposed
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from case import Case, Model, gaussian

fake = torch.fake_quantize_per_tensor_affine


def by_channel(w: Tensor, axis: int, *, symmetric: bool = True) -> Tensor:
    """Fake-quantizes weights between -1 and 1."""
    steps = torch.arange(w.shape[axis], dtype=torch.int32)
    zero_points, low, high = (steps * 0, -127, 127) if symmetric else (steps * 20 + 90, 0, 255)
    return torch.fake_quantize_per_channel_affine(
        w, 0.008 + steps * 0.001, zero_points, axis, low, high
    )


def rounding(m: Any, x: Tensor) -> dict[str, Any]:
    decomposed = torch.ops.quantized_decomposed
    grid = m.scales, m.zero_points, 1, 0, 255, torch.uint8
    codes = decomposed.quantize_per_channel(m.w, *grid)
    return {
        "bytes": (fake(x, 0.03, -5, -128, 127), fake(x, 0.01, 3, 0, 255)),
        "few bits": (fake(x, 0.3, 0, -8, 7), fake(x, 0.2, 6, 0, 15), fake(x, 0.02, 64, 0, 127)),
        "16 bits": (fake(x, 1e-4, 0, -32768, 32767), fake(x, 1e-4, 32768, 0, 65535)),
        "by tensors": fake(x, m.scales[:1], m.zero_points[:1].int(), 0, 255),
        "weights": (x + fake(m.w, 0.1, 8, 0, 15), x + fake(m.w, 1e-6, 0, -(2**30), 2**30)),
        "channels": (x + by_channel(m.w, 0), x + by_channel(m.w, 1, symmetric=False)),
        "codes": x + decomposed.dequantize_per_channel(codes, *grid),
    }


def upsamplers(m: Any, x: Tensor) -> dict[str, Any]:
    x = fake(x, 0.03, 5, -128, 127)
    w = by_channel(m.w, 1)
    layers = {
        "overlapping": F.conv_transpose2d(x, w, m.bias, 2, 1, 1),
        "with gaps": F.conv_transpose2d(x, w, m.bias, (4, 1)),
        "grouped": F.conv_transpose2d(x, w, None, 2, groups=2),
        "by input channel": F.conv_transpose2d(x, by_channel(m.w, 0), m.bias, 2),
        "affine": F.conv2d(x[:, :3], by_channel(m.w, 0, symmetric=False)),
    }
    return {name: fake(y, 0.05, -3, -128, 127) for name, y in layers.items()}


def inputs_only(m: Any, x: Tensor) -> dict[str, Tensor]:
    """Only the operands of its layers have scales, so the rest needs calibration."""
    y = F.conv2d(fake(x, 0.03, 0, -128, 127), by_channel(m.w, 0), padding=1).relu()
    z = F.conv2d(fake(y, 0.4, 0, 0, 15), by_channel(m.w.transpose(0, 1), 0), padding=1)
    return {"means": (z + x).mean((2, 3))}


def normed() -> nn.Module:
    return nn.Sequential(
        weight_norm(nn.Conv1d(2, 3, 3)),
        weight_norm(nn.ConvTranspose1d(3, 4, 4, 2), dim=1),
        weight_norm(nn.Conv1d(4, 2, 2), dim=2),
        weight_norm(nn.Linear(7, 3), dim=None),  # type: ignore[arg-type]
    )


def cases() -> Iterator[Case]:
    def uniform(*shape: int) -> Tensor:
        return torch.rand(shape) * 2 - 1

    grid = {"scales": torch.tensor([0.01, 0.02, 0.004]), "zero_points": torch.tensor([100, 0, 255])}
    yield from Case(
        "rounding", Model(rounding, w=uniform(2, 3), **grid), gaussian((2, 3))
    ).in_both_spellings()
    model = Model(upsamplers, w=uniform(4, 3, 3, 3), bias=uniform(3))
    yield Case("upsamplers", model, gaussian((1, 4, 3, 4)), calibration_samples=0)
    yield Case("inputs-only", Model(inputs_only, w=uniform(4, 3, 3, 3)), gaussian((1, 3, 5, 6)))
    model = Model(lambda m, x: {"normed": m.layers(x)}, layers=normed())
    for gain in (p for name, p in model.named_parameters() if name.endswith("original0")):
        gain.data = torch.rand(gain.shape) + 0.5
    yield from Case("weight-norm", model, gaussian((1, 2, 5))).in_both_spellings()
