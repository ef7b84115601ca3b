"""Formulas of one or several operands, products, and losses."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from case import Case, spaced, sweep


def formulas(x: Tensor, y: Tensor) -> dict[str, Any]:
    positive = y.abs() + 0.5
    return {
        "atan2": torch.atan2(x, y),
        "atan2 on an axis": torch.atan2(x.relu(), y.relu()[0]),
        "hypot": x.hypot(y),
        "xlogy": x.xlogy(positive),
        "logaddexp": x.logaddexp(y),
        "copysign": x.copysign(y),
        "fmax": x.fmax(y[0]),
        "fmin": x.fmin(y),
        "heaviside": x.relu().heaviside(y),
        "lerp": x.lerp(y, 0.3),
        "lerp in two layouts": x.lerp(y.mT.contiguous().mT, 0.3),
        "lerp by a tensor": x.lerp(y, y.sigmoid()),
        "addcmul": x.addcmul(x, y, value=0.5),
        "addcdiv": x.addcdiv(x, positive, value=-2),
        "cross": torch.linalg.cross(x, y, dim=0),
        "pow": positive ** (x / 2),
        "pow of either sign": x ** torch.tensor([0.0, 1, 2, 3]),
        "sinc": x.sinc(),
        "deg2rad": x.deg2rad(),
        "rrelu": F.rrelu(x),
        "softsign": F.softsign(x),
        "tanhshrink": F.tanhshrink(x),
        "softmin": F.softmin(x, 0),
    }


def special_values(x: Tensor) -> dict[str, Any]:
    return {
        "nan_to_num": x.nan_to_num(),
        "isnan": torch.where(x.isnan(), 0, x),
        "isinf": x.masked_fill(x.isinf(), 1),
        "isfinite": x.isfinite(),
        "signbit": x.signbit(),
        "isclose": x.isclose(x.flip(0), atol=0.6),
        "or": (x > 0) + (x < -1),
        "and": (x > 0) * (x < 1),
        "count_nonzero": (x > 0).count_nonzero(1),
    }


def reductions(x: Tensor, y: Tensor) -> dict[str, Any]:
    near_one = x / 8 + 1
    return {
        "prod": near_one.prod(),
        "prod of rows": near_one.prod(-2, keepdim=True),
        "prod of a scalar": x[0, 0].prod(0),
        "cumprod": near_one.cumprod(-1),
        "logsumexp": x.logsumexp((0, -1)),
        "logsumexp of rows": x.logsumexp(1, keepdim=True),
        "trace": (x + 3).trace(),
        "mse": F.mse_loss(x, y),
        "l1": F.l1_loss(x, y, reduction="sum"),
        "smooth l1": F.smooth_l1_loss(x, y, reduction="none", beta=0.5),
        "huber": F.huber_loss(x, y, delta=2),
    }


def cases() -> Iterator[Case]:
    yield from sweep("formulas", spaced((3, 4), (3, 4)), formulas)
    yield from sweep("special-values", spaced((3, 4)), special_values)
    yield from sweep("reductions", spaced((3, 4), (3, 4)), reductions)
