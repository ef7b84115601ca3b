"""NaN, infinities, ties and float16. These cases are for `--precision float`."""

from collections.abc import Callable, Iterator
from functools import partial
from math import inf, nan
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from case import Case, Model, Sample

EDGES = [nan, inf, -inf, 0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.5, 3.0, -3.0, 1e-6, 7.0]
FUNCTIONS = """abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor frac log log10
log1p log2 logit neg reciprocal relu round rsqrt sigmoid sign sin sinh sqrt square tanh trunc"""
ACTIVATIONS = """celu elu hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu6 selu silu
softplus softsign"""
PAIRS = "add sub mul div maximum minimum eq ne lt le gt ge floor_divide remainder fmod"


def edges(dtype: torch.dtype) -> Sample:
    """Between them, the two inputs hold every pair of edges."""
    values = torch.tensor(EDGES, dtype=dtype)[torch.randperm(len(EDGES))]
    return tuple(grid.contiguous() for grid in torch.meshgrid(values, values, indexing="ij"))


def spoiled(dtype: torch.dtype) -> Sample:
    """An image with one NaN and one infinity of each sign, in channels of their own."""
    x = torch.randn(1, 6, 7, 8)
    for channel, value in enumerate([nan, inf, -inf]):
        x[0, channel].view(-1)[torch.randint(56, ())] = value
    return (x.to(dtype),)


def functions(_: Any, x: Tensor, y: Tensor) -> dict[str, Tensor]:
    return (
        {name: getattr(torch, name)(x) for name in FUNCTIONS.split()}
        | {name: getattr(functional, name)(x) for name in ACTIVATIONS.split()}
        | {f"pow {exponent}": y.pow(exponent) for exponent in (0, 3, -2, 1.5)}
        | {"bool": y.bool(), "clamp": y.clamp(-1, 2), "clamp below": y.clamp(max=1)}
    )


def pairs(_: Any, x: Tensor, y: Tensor) -> dict[str, Tensor]:
    return {name: getattr(torch, name)(x, y) for name in PAIRS.split()} | {
        "where": torch.where(x > 0, x, y),
        "masked_fill": x.masked_fill(y < 0, -inf),
    }


def layers(m: Any, x: Tensor) -> dict[str, Tensor]:
    clean = x[:, 3:]
    return {
        "depthwise": m.depthwise(x),
        "linear": m.linear(x),
        "max_pool": functional.max_pool2d(x, 3, 2, 1),
        "avg_pool": functional.avg_pool2d(x, 3, 2, 1),
        "adaptive_avg_pool": functional.adaptive_avg_pool2d(x, (3, 5)),
        "nearest": functional.interpolate(x, scale_factor=2.0),
        "pad": functional.pad(x, (1, 2), value=-inf),
        "sum": x.sum(3),
        "mean": x.mean((2, 3)),
        "amax": x.amax(2),
        "amin": x.amin(3),
        "argmax": x.argmax(3),
        "argmin": x.argmin(2),
        "cumsum": x.cumsum(3),
        "softmax": x.softmax(3),
        "log_softmax": x.log_softmax(2),
        "tril": x.tril(),
        "layer_norm": functional.layer_norm(x, (8,)),
        "group_norm": functional.group_norm(x, 6),
        "rms_norm": functional.rms_norm(x, (8,), eps=1e-6),
        "var": x.var(3),
        "matmul": x @ x.mT,
        "attention": functional.scaled_dot_product_attention(clean, clean, clean, is_causal=True),
        "masked softmax": x.masked_fill(clean[:, :1] < 1, -inf).softmax(3),
    }


def cases() -> Iterator[Case]:
    for name, dtype in (("float32", torch.float32), ("float16", torch.float16)):
        members = {"depthwise": nn.Conv2d(6, 6, 3, padding=1, groups=6), "linear": nn.Linear(8, 3)}
        models: dict[str, tuple[nn.Module, Callable[[torch.dtype], Sample]]] = {
            "functions": (Model(functions), edges),
            "pairs": (Model(pairs), edges),
            "layers": (Model(layers, **members), spoiled),
        }
        for kind, (model, draw) in models.items():
            yield Case(f"{kind}-{name}", model.to(dtype), partial(draw, dtype), 0, test_samples=2)
