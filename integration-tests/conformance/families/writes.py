"""Writes by index and under a mask."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from case import Case, Model, Sample


def assigned(x: Tensor, key: Any, values: Tensor | float) -> Tensor:
    y = x.clone()
    y[key] = values
    return y


def case(
    name: str, body: Callable[..., Any], values: tuple[int, ...], key: Callable[[], Tensor]
) -> Case:
    """A function of a tensor, an index or mask, and the values to write."""

    def draw() -> Sample:
        return torch.randn(3, 6, 4), key(), torch.randn(values)

    return Case(name, Model(lambda _, x, i, v: body(x, i, v)), draw)


def distinct() -> Tensor:
    return torch.randperm(6)[:3]


def repeated(*shape: int) -> Callable[[], Tensor]:
    return lambda: torch.randint(3, shape)


def mask(*shape: int) -> Callable[[], Tensor]:
    """Half of it is set."""
    return lambda: (torch.randperm(torch.Size(shape).numel()) % 2 == 0).view(shape)


def cases() -> Iterator[Case]:
    whole = slice(None)
    yield case("put", lambda x, i, v: assigned(x, (whole, i), v), (3, 3, 4), lambda: distinct() - 3)
    yield case(
        "put-apart",
        lambda x, i, v: assigned(x, (i[:1], whole, i), v),
        (2, 6),
        lambda: torch.randperm(3)[:2],
    )
    yield case("put-constant", lambda x, _, v: assigned(x, (whole, [4, 0, 1]), v), (4,), distinct)
    yield case("put-repeated", lambda x, i, _: assigned(x, (whole, i), 0.5), (1,), repeated(4))
    yield case("put-sum", lambda x, i, v: x.index_put((i,), v, True), (5, 6, 4), repeated(5))
    yield case(
        "put-many",
        lambda x, i, v: assigned(x.view(-1), i, v),
        (50,),
        lambda: torch.randperm(72)[:50].int(),
    )
    yield case(
        "put-integers",
        lambda _, i, v: assigned(i.int().repeat(2, 2), (whole, i), 7),
        (1,),
        distinct,
    )
    yield from case(
        "copy", lambda x, i, v: x.index_copy(1, i, v), (3, 3, 4), distinct
    ).in_both_spellings()
    yield from case(
        "add", lambda x, i, v: x.index_add(-1, i, v, alpha=2), (3, 6, 5), repeated(5)
    ).in_both_spellings()
    rows = torch.tensor([1, 5, 1])
    yield case("add-constant", lambda x, _, v: x.index_add(1, rows, v), (3, 3, 4), distinct)
    yield case("fill", lambda x, i, _: x.index_fill(2, i, -1.5), (1,), repeated(3))
    yield case("scatter", lambda x, i, v: x.scatter(1, i, v), (3, 3, 4), repeated(2, 1, 3))
    yield case("scatter-number", lambda x, i, _: x.scatter(2, i, 1.0), (1,), repeated(3, 2, 2))
    yield case("scatter-add", lambda x, i, v: x.scatter_add(0, i, v), (4, 2, 2), repeated(4, 2, 2))
    yield case("mask-number", lambda x, m, _: assigned(x, m, 0.0), (1,), mask(3, 6, 4))
    yield case("mask-row", lambda x, m, v: assigned(x, m, v), (4,), mask(3, 6))
    yield from case(
        "mask-rows", lambda x, m, v: x.masked_scatter(m, v), (40,), mask(6, 4)
    ).in_both_spellings()
