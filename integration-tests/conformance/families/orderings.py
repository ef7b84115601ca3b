"""Sorts, searches, and the indices of maxima."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from case import Case, spaced, sweep


def sorts(x: Tensor) -> dict[str, Any]:
    return {
        "topk": x.topk(2),
        "topk smallest": x.topk(3, 0, largest=False),
        "topk of one": x.topk(1, -2),
        "topk of a scalar": x[0, 0].topk(1),
        "sort": x.sort(0, descending=True),
        "sort stable": x.sort(stable=True)[0],
        "argsort": x.argsort(),
        "msort": x.msort(),
        "kthvalue": x.kthvalue(2, 0, keepdim=True),
        "median": x.median(),
        "median of rows": x.median(-1),
    }


def searches(x: Tensor) -> dict[str, Any]:
    bounds = torch.tensor([-1.0, -0.2, 0.9])
    steps = torch.arange(8).view(2, 4) // 2
    return {
        "bucketize": torch.bucketize(x, bounds),
        "bucketize int32": torch.bucketize(x[0], bounds, out_int32=True),
        "searchsorted": torch.searchsorted(steps, x.argmax(0).view(2, 2), right=True),
        "one_hot": F.one_hot(x.argmin(1), 5),
        "take": x.take(x.argmax(0) - 5),
        "take_along_dim": x.take_along_dim(x[:1].argmax(1, keepdim=True), 1),
        "aminmax": x.aminmax(dim=0),
        "cummax": x.cummax(1)[0],
        "cummin": x.cummin(0)[0],
    }


def pools(x: Tensor) -> dict[str, Any]:
    values, indices = F.max_pool2d(x, 2, return_indices=True)
    return {
        "unpool": F.max_unpool2d(values, indices, (2, 2), output_size=(5, 6)),
        "padded": F.max_pool2d(x, (3, 2), 2, (1, 0), ceil_mode=True, return_indices=True),
        "dilated": F.max_pool2d(x[0], 2, 3, 1, 2, return_indices=True),
        "line": F.max_pool1d(x[0, 0], 3, 2, 1, return_indices=True),
        "volume": F.max_pool3d(x, 2, (1, 3, 2), return_indices=True),
        "adaptive": F.adaptive_max_pool2d(x, (2, 4), return_indices=True),
    }


def cases() -> Iterator[Case]:
    yield from sweep("sorts", spaced((3, 4)), sorts)
    yield from sweep("searches", spaced((3, 4)), searches)
    yield from sweep("pools", spaced((1, 2, 5, 6)), pools)
