"""Norms, variances and products of computed matrices."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import Case, Model, gaussian


def norms(m: Any, x: Tensor) -> dict[str, Tensor]:
    centred = x - x.mean(1, keepdim=True)
    return {
        "layer": F.layer_norm(x, x.shape[1:]),
        "offset": F.layer_norm(x + 2, (10,), m.gain, m.gain - 1),
        "unbatched rms": F.rms_norm(x[0, 0, 0], (10,), m.gain),
        "group": F.group_norm(x, 2, m.gain[:8], m.gain[2:]),
        "instance": F.instance_norm(x.flatten(2)),
        "batch statistics": F.batch_norm(x, None, None, training=True),
        "unit length": F.normalize(x),
        "written rms": m.gain * x * (x.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt(),
        "written over channels": centred / (centred.pow(2).mean(1, keepdim=True) + 1e-6).sqrt(),
    }


def moments(_: Model, x: Tensor) -> dict[str, Tensor]:
    return {
        "var": x.var(-1),
        "std": x.std((0, 2), correction=0),
        "length": x.norm(dim=1),
        "sum of magnitudes": x.norm(1, -1),
        "cosine": F.cosine_similarity(x[0], x[1]),
        "distances": torch.cdist(x[0, 0], x[1, 0]),
    }


def products(m: Any, x: Tensor, y: Tensor) -> dict[str, Tensor]:
    return {
        "batches": x @ y.mT,
        "broadcast": x[:, :1] @ y[:1].mT,
        "vector": x @ y[0, 0, 0],
        "weights on the left": m.matrix @ x,
        "baddbmm": torch.baddbmm(x[0, :, :, :6], x[0], y[0].mT, beta=2, alpha=0.5),
        "einsum": torch.einsum("bcij,bdij->bcd", x, y),
        "computed weights": F.linear(x, y[0, 0], y[1, 1, :, 0]),
        "bilinear": m.bilinear(x[0], y[0]),
    }


def cases() -> Iterator[Case]:
    shape = (2, 8, 6, 10)
    gain = nn.Parameter(1 + 0.3 * torch.randn(10))
    yield from Case("norms", Model(norms, gain=gain), gaussian(shape)).in_both_spellings()
    yield from Case("moments", Model(moments), gaussian(shape)).in_both_spellings()
    weighted = Model(products, matrix=torch.randn(4, 6), bilinear=nn.Bilinear(10, 10, 3))
    yield from Case("products", weighted, gaussian(shape, shape)).in_both_spellings()
