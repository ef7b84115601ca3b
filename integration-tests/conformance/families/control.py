"""Branches and loops, and blocks that change the grad mode or the precision."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch._higher_order_ops import while_loop

from case import Case, Model, Sample, gaussian


def either(m: Any, x: Tensor) -> Any:
    y = torch.cond(x.sum() > 0, lambda x: m.a(x).relu(), lambda x: m.b(x).tanh() + x, (x,))
    return m.head(y)


def flagged(m: Any, x: Tensor, flag: Tensor) -> Any:
    return torch.cond(flag, lambda x: (m.a(x), x * 2), lambda x: (x.clone(), m.b(x)), (x,))


def nested(m: Any, x: Tensor) -> Any:
    def inner(x: Tensor) -> Any:
        return torch.cond(x[0, 0] > 0, m.a, m.b, (x.tanh(),))

    return torch.cond(x[0, 1] > 0, inner, lambda x: torch.ones_like(x), (x,))


def guarded(_: Any, x: Tensor) -> Any:
    """The first branch is not defined where the second is taken."""
    return torch.cond(x.amin() > 0, lambda x: x.log(), lambda x: x / 4, (x,))


def guarded_lookup(m: Any, x: Tensor, i: Tensor) -> Any:
    return torch.cond((i < 4).all(), lambda x, i: m.table(i) + x, lambda x, _: -x, (x, i))


def counted(m: Any, x: Tensor) -> Any:
    def step(i: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return i + 1, (m.a(y) + x).tanh()

    return m.head(while_loop(lambda i, _: i < 3, step, (torch.tensor(0), x.clone()))[1])


def repeated(m: Any, x: Tensor, times: Tensor) -> Any:
    """Its values change places, and it may not run at all."""

    def step(i: Tensor, y: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return i - 1, z.clone(), (m.a(y) + z).tanh()

    return while_loop(lambda i, *_: i > 0, step, (times, x, m.b(x)))[1:]


def halved(_: Any, x: Tensor) -> Any:
    return while_loop(lambda y: y.amax() > 1.5, lambda y: (y / 2,), (x,))


def branch_in_loop(m: Any, x: Tensor, times: Tensor) -> Any:
    def step(i: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return i - 1, torch.cond(i > 1, m.a, lambda y: y.tanh(), (y,))

    return while_loop(lambda i, _: i > 0, step, (times, x))[1]


def wrapped(m: Any, x: Tensor) -> Any:
    with torch.no_grad():
        y = m.a(x)
        y.relu_()
        with torch.autocast("cpu", torch.bfloat16):
            z = m.b(y)
            with torch.autocast("cpu", enabled=False):
                w = m.head(z.float())
    with torch.enable_grad():
        return z.float() + y, w


def signed() -> Sample:
    """Far enough from 0 that rounding decides no branch."""
    x = torch.rand(2, 8) / 2 + 0.5
    return (x * torch.randn(()).sign(),)


def mixed() -> Sample:
    return ((torch.rand(2, 8) + 0.25) * torch.randn(2, 8).sign(),)


def beside(draw: Callable[[], Tensor]) -> Callable[[], Sample]:
    return lambda: (torch.randn(2, 8), draw())


def case(body: Callable[..., Any], draw: Callable[[], Sample], **members: nn.Module) -> Case:
    layers = {"a": nn.Linear(8, 8), "b": nn.Linear(8, 8), "head": nn.Linear(8, 4), **members}
    return Case(body.__name__.replace("_", "-"), Model(body, **layers), draw, 128, 16)


def cases() -> Iterator[Case]:
    times = beside(lambda: torch.randint(4, (), dtype=torch.int32))
    yield from case(either, signed).in_both_spellings()
    yield case(flagged, beside(lambda: torch.rand(()) > 0.5))
    yield case(nested, mixed)
    yield case(guarded, signed)
    yield case(guarded_lookup, beside(lambda: torch.randint(6, (2,))), table=nn.Embedding(4, 8))
    yield from case(counted, gaussian((2, 8))).in_both_spellings()
    yield case(repeated, times)
    yield replace(case(repeated, beside(lambda: torch.randint(4, ()))), name="repeated-int64")
    yield case(halved, lambda: ((torch.rand(2, 8) / 4 + 1) * 2 ** torch.randint(3, ()),))
    yield case(branch_in_loop, times)
    yield from case(wrapped, gaussian((2, 8))).in_both_spellings()
