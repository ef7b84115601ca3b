"""What plain int8 makes of a model, simulated in PyTorch: the loss that is no compiler's fault."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from case import Sample
from random_models.listing import Listing, Scope

STRETCHES = (1.0, 1.03, 1.06, 1.09, 1.12, 1.15, 1.18, 1.21)


@torch.no_grad()
def in_plain_int8(
    listing: Listing, calibration: Sequence[Sample], test: Sequence[Sample]
) -> list[list[Tensor]]:
    """For several grids, each output for all test samples, with inputs and results rounded.

    A tensor's 256 steps span its calibration values, or a little more: beside a jump, it is luck
    which values a grid puts on the wrong side. Weights, and what a line computes on its way, stay
    exact, which flatters int8.
    """
    ranges: dict[str, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))

    def observe(name: str, x: Tensor) -> None:
        low, high = ranges[name]
        ranges[name] = min(low, float(x.min())), max(high, float(x.max()))

    def round_off(stretch: float, name: str, x: Tensor) -> None:
        low, high = (stretch * end for end in ranges[name])
        step = (high - low) / 255 or 1.0
        x.copy_(torch.fake_quantize_per_tensor_affine(x, step, round(-low / step), 0, 255))

    _run(listing, calibration, observe)
    return [_run(listing, test, partial(round_off, stretch)) for stretch in STRETCHES]


def _run(
    listing: Listing, samples: Sequence[Sample], visit: Callable[[str, Tensor], None]
) -> list[Tensor]:
    """Visits each tensor of floats that is no mere view of an earlier one."""
    model = copy.deepcopy(listing)

    def after_line(number: int, scope: Scope) -> None:
        name = f"v{number}"
        x, earlier = scope[name], [y for other, y in scope.items() if other != name]
        written = ";" in model.lines[number]
        if x.is_floating_point() and (written or not any(_is_view(x, y) for y in earlier)):
            visit(name, x)

    results = []
    for sample in samples:
        inputs = tuple(x.clone() for x in sample)
        for name, x in zip(model.inputs, inputs, strict=True):
            if x.is_floating_point():
                visit(name, x)
        scope = model.run(inputs, after_line)
        results.append([scope[name].clone() for name in model.outputs])
    return [torch.stack(column) for column in zip(*results, strict=True)]


def _is_view(x: Tensor, of: Tensor) -> bool:
    return x.untyped_storage().data_ptr() == of.untyped_storage().data_ptr()
