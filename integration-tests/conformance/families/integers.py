"""Integer and boolean tensors, which must come out exact."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from case import Case, Model, Sample, sweep


def arithmetic(i: Tensor, byte: Tensor) -> dict[str, Any]:
    return {
        "pow": (i**3, i ** torch.tensor([0, 1, 2, 5])),
        "prod": (i.prod(0), byte[0].cumprod(0)),
        "division": (i // 3, i % 4, i.fmod(-3), byte // 7),
        "bytes wrap": (byte + byte.flip(0), byte * 3, byte - 200),
        "bits": (byte & 15, byte >> 2, ~i, i << 2),
        "extremes": (i.amax(0), byte.amin(1), i.abs().clamp(1, 4)),
        "sums": (i.sum(), byte.sum(0), i.cumsum(1), (i > 0).sum(1)),
        "choice": torch.where(byte > 127, i, -i),
        "numbers wrap": (byte <= -100, byte > 300, byte > 100, byte > -1.5),
        "casts": (i.to(torch.int8), byte.int(), i.bool(), byte / 255),
        "sort": i.sort()[0],
    }


def bags(m: Any, i: Tensor, offsets: Tensor) -> dict[str, Any]:
    flat, gains = i.flatten(), torch.linspace(1, 2, 6)
    return {
        "rows": [F.embedding_bag(i, m.table, mode=mode) for mode in ("sum", "mean", "max")],
        "offsets": [F.embedding_bag(flat, m.table, offsets, mode=mode) for mode in ("mean", "max")],
        "padding": F.embedding_bag(i, m.table, padding_idx=1),
        "gains": F.embedding_bag(
            flat, m.table, offsets, mode="sum", per_sample_weights=gains, include_last_offset=True
        ),
    }


def cases() -> Iterator[Case]:
    def numbers() -> Sample:
        return torch.randint(-6, 7, (3, 4)), torch.randint(256, (3, 4), dtype=torch.uint8)

    def indices() -> Sample:
        return torch.randint(5, (2, 3)), torch.tensor([0, int(torch.randint(7, ())), 6])

    yield from sweep("arithmetic", numbers, arithmetic)
    yield from Case("bags", Model(bags, table=torch.randn(5, 3)), indices).in_both_spellings()
