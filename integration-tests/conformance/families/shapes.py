"""Operators that only move elements."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from case import Case, gaussian, sweep


def joins(x: Tensor) -> dict[str, Any]:
    row, column = x[0], x[:, 0]
    return {
        "hstack": (torch.hstack([x, x[:, :1]]), torch.hstack([row, x[0, 0]])),
        "vstack": torch.vstack([row, x]),
        "dstack": torch.dstack([row, x[1]]),
        "column_stack": torch.column_stack([column, x]),
        "meshgrid": torch.meshgrid(row, column, indexing="ij"),
        "meshgrid xy": torch.meshgrid(row, column, indexing="xy"),
        "broadcast_tensors": torch.broadcast_tensors(row, x[:2, :1]),
        "atleast": (torch.atleast_1d(x[0, 0]), torch.atleast_3d(row)),
        "tensor_split": x.tensor_split([1, -1], 1),
        "hsplit": x.hsplit(2),
        "vsplit": x.vsplit([2]),
        "kron": torch.kron(x[:2, :2], column),
    }


def moves(x: Tensor) -> dict[str, Any]:
    written = x.clone()
    written.diagonal(-1).mul_(2)
    return {
        "write through a diagonal": written,
        "flips": x.fliplr() - x.flipud(),
        "rot90": [x.rot90(turns, (1, 0)) for turns in (1, 2, -1)],
        "repeat_interleave": (x.repeat_interleave(2, 0), x[0].repeat_interleave(3)),
        "repeat unevenly": x.repeat_interleave(torch.tensor([2, 0, 1]), 0, output_size=3),
        "channel_shuffle": F.channel_shuffle(x.view(1, 6, 2), 3),
        "diag": (x.diag(1), x.diag(-1), x[0, :2].diag(-1)),
        "diag_embed": x[:2, :2].diag_embed(1, 2, 0),
        "as_strided": x.as_strided((2, 3), (3, 2), 1),
        "as_strided of a transpose": x.t().as_strided((2, 2), (1, 5)),
        "adjoint": x.mH,
        "windows": x[0] * torch.hann_window(4) + torch.hamming_window(4, False),
        "logspace": x[0] * torch.logspace(0, 1, 4, 2),
    }


def cases() -> Iterator[Case]:
    yield from sweep("joins", gaussian((3, 4)), joins)
    yield from sweep("moves", gaussian((3, 4)), moves)
