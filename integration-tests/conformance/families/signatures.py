"""Inputs and outputs of every kind, and dynamic sizes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import Case, Model, Sample, gaussian


class Keywords(nn.Module):
    def forward(self, x: Tensor, unused: Tensor, mask: Tensor, count: Tensor) -> Any:
        y = x.masked_fill(mask, 0) * count
        return {"twice": (y, y), "nested": [{"given": x}], "mask": ~mask}


def image_model() -> Model:
    def body(m: Any, x: Tensor) -> Tensor:
        y = F.interpolate(m.conv(x).relu(), (x.shape[2] // 2, x.shape[3] - 1))
        pooled: Tensor = y.view(x.shape[0], 4, -1).sum(2) / x.shape[3]
        return pooled

    return Model(body, conv=nn.Conv2d(3, 4, 3, 2, 1))


def cases() -> Iterator[Case]:
    def mixed() -> Sample:
        return torch.randn(3, 4), torch.randn(2), torch.rand(4) < 0.5, torch.randint(1, 4, (3, 1))

    def pixels() -> Sample:
        return (torch.randint(256, (1, 6, 8, 3), dtype=torch.uint8),)

    def photo(m: Any, x: Tensor) -> Any:
        return m.conv(x.permute(0, 3, 1, 2).float().div(255).sub(0.45))

    yield from Case("mixed", Keywords(), mixed).in_both_spellings()
    yield Case("uint8", Model(photo, conv=nn.Conv2d(3, 4, 3)), pixels)
    yield Case("scalars", Model(lambda _, x, y: (x * y, y.sum(), x.mean() + y)), gaussian((5,), ()))
    yield Case("empty", Model(lambda _, x: torch.cat([x[:0], x]) + x[:0].sum(0)), gaussian((3, 4)))
    yield Case("half", Model(lambda _, x: x.sigmoid() + x), lambda: (torch.randn(3, 4).half(),))
    free = torch.export.Dim.AUTO
    dynamic = Case(
        "dynamic",
        image_model(),
        gaussian((2, 3, 8, 10)),
        dynamic_shapes=[({0: free, 2: free, 3: free},)],
    )
    yield from dynamic.in_both_spellings()
    yield from replace(
        dynamic,
        name="pinned",
        example=dynamic.draw(),
        draw=gaussian((3, 3, 13, 7)),
        flags="--shape x_0=3x3x13x7",
    ).in_both_spellings()
