"""Filtered resizes, patches, and sampling at computed points."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from case import Case, gaussian, spaced, sweep


def resizes(x: Tensor) -> dict[str, Any]:
    return {
        "bicubic": F.interpolate(x, (7, 3), mode="bicubic"),
        "bicubic by a factor": F.interpolate(x, scale_factor=(1.1, 0.6), mode="bicubic"),
        "bicubic corners": F.interpolate(x, (1, 8), mode="bicubic", align_corners=True),
        "antialias": F.interpolate(x, (2, 7), mode="bilinear", antialias=True),
        "antialias bicubic": F.interpolate(x, scale_factor=0.5, mode="bicubic", antialias=True),
    }


def patches(x: Tensor) -> dict[str, Any]:
    window: dict[str, Any] = {"kernel_size": (2, 3), "dilation": (2, 1), "padding": 1, "stride": 3}
    overlapping = F.unfold(x[0, :1, :3, :4], 2)
    return {
        "unfold": F.unfold(x, **window),
        "fold": F.fold(F.unfold(x, **window), (5, 6), **window),
        "fold overlaps": F.fold(overlapping, (3, 4), 2),
        "fold tiles": F.fold(x[:, :, :4].reshape(1, 12, 4), (4, 6), (2, 3), stride=(2, 3)),
    }


def samples(x: Tensor, theta: Tensor) -> dict[str, Any]:
    grid = F.affine_grid(theta, [1, 2, 2, 3], align_corners=False)
    fixed = torch.linspace(-1.9, 1.6, 12).view(1, 2, 3, 2)
    return {
        "grid": (grid, F.affine_grid(theta, [1, 2, 1, 3], align_corners=True)),
        "zeros": F.grid_sample(x, grid / 2, align_corners=False),
        "border": F.grid_sample(x, fixed, "nearest", "border", align_corners=True),
        "reflection": F.grid_sample(x, fixed, "bilinear", "reflection", align_corners=False),
        "reflection corners": F.grid_sample(x, fixed, "bilinear", "reflection", align_corners=True),
    }


def cases() -> Iterator[Case]:
    yield from sweep("resizes", gaussian((1, 2, 5, 6)), resizes)
    yield from sweep("patches", gaussian((1, 2, 5, 6)), patches)
    # PyTorch fails to decompose affine_grid.
    yield sweep("samples", spaced((1, 2, 3, 4), (1, 2, 3)), samples)[0]
