"""What makes plain int8 go wrong: mixed scales, fillers, thresholds, state and bad calibration."""

import random
from collections.abc import Callable

import torch

from case import Sample
from random_models.draft import Draft, Unfit, Value
from random_models.listing import Listing

FILLERS = ("1e4", "1e9", "1e30", "65504", "torch.finfo(torch.float32).max", "torch.inf")
MOST_UNITS = 16
"""More channels than these are not measured in units of their own."""


def _units(d: Draft, count: int) -> str:
    """The expression of some factors, which span up to six powers of ten."""
    factors = [float(f"{10 ** d.chance.uniform(-2, 4):.2g}") for _ in range(count)]
    return f"torch.tensor({factors})"


def _layer(d: Draft, x: Value, width: int = 0) -> str:
    return f"{d.member(f'nn.Linear({x.shape[-1]}, {width or d.size()})')}({x})"


# Lines that come first


def raw_features(d: Draft) -> str:
    """Sensors in their own units, which the model standardizes."""
    shape = (*d.shape(d.one(1, 1, 2)), d.between(2, 12))
    deviation = _units(d, shape[-1])
    mean = f"{deviation} * torch.tensor({[d.one(0, 1, -3, 10, 150) for _ in range(shape[-1])]})"
    x = f"x{len(d.listing.inputs)}"
    d.listing.inputs[x] = f"torch.randn({shape}) * {deviation} + {mean}"
    mean, deviation = d.member(mean), d.member(deviation)
    return d.one(f"({x} - {mean}) / {deviation}", f"{x} * (1 / {deviation}) - {mean} / {deviation}")


def log_of_power(d: Draft) -> str:
    """Rows whose loudness differs widely, as the frames of a sound do."""
    shape, x = d.shape(d.one(2, 3)), f"x{len(d.listing.inputs)}"
    loudness = f"10 ** (-{d.one(1, 2, 3)} * torch.rand({(*shape[:-1], 1)}))"
    d.listing.inputs[x] = f"torch.randn({shape}) * {loudness}"
    return f"({x}.square() + {d.one(1e-4, 1e-6)}).{d.one('log', 'log10')}() / 4"


# Lines in between


def filler(d: Draft) -> str:
    x = d.read(range(2, 5))
    length, huge = x.shape[-1], d.one(*FILLERS)
    if length < 4:
        raise Unfit
    mask = f"x{len(d.listing.inputs)}"
    kept = f"torch.arange({length}) < torch.randint(2, {length + 1}, (1,))"
    finite = huge if huge in FILLERS[:4] else "1e9"
    draw, always, hidden = d.one(
        (kept, f"torch.ones({length}).bool()", f"{x}.masked_fill(~{mask}, -{huge})"),
        (kept, f"torch.ones({length}).bool()", f"torch.where({mask}, {x}, -{huge})"),
        (
            f"({kept}).long()",
            f"torch.ones({length}).long()",
            f"{x}.masked_fill({mask} == 0, -{huge})",
        ),
        (f"({kept}).float()", f"torch.ones({length})", f"({x} + (1 - {mask}) * -{finite})"),
        (f"torch.where({kept}, 0.0, -{huge})", f"torch.zeros({length})", f"({x} + {mask})"),
    )
    d.listing.inputs[mask] = draw
    if d.maybe(0.25):
        d.listing.calibration_inputs[mask] = always
    return hidden + d.one(
        ".softmax(-1)",
        ".amax(-1)",
        ".max(-1).values",
        ".logsumexp(-1)",
        ".sigmoid()",
        ".relu()",
        ".exp()",
        ".topk(2).values",
        ".clamp(min=-20).softmax(-1)",
    )


def slow_state(d: Draft) -> str:
    x = d.read()
    mean, count = d.member(f"torch.zeros({x.shape})"), d.member("torch.zeros(1)")
    rate = d.one(0.1, 0.01, 0.002)
    d.listing.streams = True
    return d.one(
        f"{mean}.lerp_({x} + 1, {rate}); $ = {x} - {mean}",
        f"{mean}.mul_({1 - rate}).add_({rate} * {x}.abs()); $ = {mean}.clone()",
        f"{mean}.lerp_({x}.square(), {rate}); $ = {x} * ({mean} + 0.1).rsqrt()",
        f"{count}.add_(1); {mean}.add_({x}.abs()); $ = {mean} / {count}",
        f"{count}.add_(1); {mean}.add_(({x} - {mean}) / {count}); $ = {x} - {mean}",
    )


# Lines that come last


def joined_units(d: Draft) -> str:
    x = d.read()
    widths = [d.between(1, 6) for _ in range(d.one(2, 2, 3))]
    forms = ["{}.sigmoid()", "{}.sigmoid() * 640", "({} * 50 + 1000)", "({} / 100)", "{}.tanh()"]
    parts = [d.one(*forms).format(_layer(d, x, width)) for width in widths]
    d.parts = [part for part, width in enumerate(widths) for _ in range(width)]
    return f"torch.cat([{', '.join(parts)}], -1)"


def scaled_head(d: Draft) -> str:
    x, width = d.read(), d.between(2, MOST_UNITS)
    units = d.member(_units(d, width))
    d.parts = list(range(width))
    return f"({_layer(d, x, width)} + {d.one(0, 1, 5)}) * {units}"


def alarm(d: Draft) -> str:
    """Calibration is on normal data, and half of the test samples are four times as loud."""
    shape, x = (1, d.one(24, 32, 64)), f"x{len(d.listing.inputs)}"
    d.listing.calibration_inputs[x] = f"torch.randn({shape})"
    d.listing.inputs[x] = f"torch.randn({shape}) * (1 + 3 * (torch.rand(()) < 0.5))"
    error = f"({d.member(f'nn.Linear({shape[1]}, {shape[1]})')}({x}) - {x})"
    passed = d.one(f"{error}.abs().mean(1) > 1.8", f"{error}.square().mean(1) >= 5")
    return d.one(passed, f"({passed}).float()", f"torch.where({passed}, 1.0, 0.1)")


FIRST = (raw_features, log_of_power)
BETWEEN = (filler, filler, slow_state)
LAST = (joined_units, scaled_head, alarm)


# Calibration data


def arrangement(listing: Listing, chance: random.Random) -> Callable[[list[Sample]], list[Sample]]:
    """Leaves the samples as they are, sorts them, begins with silence, or spoils one."""

    def sort(samples: list[Sample]) -> list[Sample]:
        return sorted(samples, key=lambda sample: float(sample[0].abs().max()))

    def begin_silent(samples: list[Sample]) -> list[Sample]:
        return [(torch.zeros_like(x), *rest) for x, *rest in samples] + samples

    def spoil(samples: list[Sample]) -> list[Sample]:
        x = chance.choice(samples)[0]
        x[(0,) * x.dim()] = -9999 * max(1, float(x.abs().max()))
        return samples

    ways: list[Callable[[list[Sample]], list[Sample]]] = [list, list, spoil]
    return chance.choice(ways if listing.streams else [*ways, sort, begin_silent])
