"""Models that plain int8 gets wrong: mixed units, fillers, thresholds and slow state."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import Case, Model, Sample, gaussian

MEAN = torch.tensor([9e4, 20.0, 0.4, 0.003, 1500.0])
DEVIATION = torch.tensor([500.0, 6.0, 0.1, 0.001, 300.0])


def mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 24), nn.ReLU(), nn.Linear(24, outputs))


def case(name: str, body: Callable[..., Any], draw: Callable[[], Sample], **members: Any) -> Case:
    return Case(name, Model(body, **members), draw, calibration_samples=64, test_samples=64)


def yolo_head(m: Any, x: Tensor) -> Any:
    """Distances to the sides of a box, as means over 8 bins, beside the scores of 12 classes."""
    bins = m.boxes(x).view(1, 4, 8, 64).softmax(2)
    sides = (bins * torch.arange(8.0).view(8, 1)).sum(2)
    low, high = m.anchors - sides[:, :2], m.anchors + sides[:, 2:]
    boxes = torch.cat([(low + high) / 2, high - low], 1) * 80
    return torch.cat([boxes, (4 * m.classes(x).flatten(2) - 3).sigmoid()], 1)


def mixed_units() -> Iterator[Case]:
    anchors = torch.cartesian_prod(torch.arange(8.0), torch.arange(8.0)).T[None] + 0.5
    layers = {"boxes": nn.Conv2d(8, 32, 3, padding=1), "classes": nn.Conv2d(8, 12, 3, padding=1)}
    yolo = case("yolo-head", yolo_head, gaussian((1, 8, 8, 8)), anchors=anchors, **layers)
    yield replace(yolo, parts=(torch.arange(16) >= 4).view(1, 16, 1))

    forecast = case(
        "forecast", lambda m, x: m.net(x) * DEVIATION + MEAN, gaussian((1, 3, 8)), net=mlp(8, 5)
    )
    yield replace(forecast, parts=torch.arange(5))

    def sensors() -> Sample:
        return (MEAN + DEVIATION * torch.randn(1, 5),)

    norm = nn.BatchNorm1d(5, eps=1e-12)
    norm.running_mean, norm.running_var = MEAN.clone(), DEVIATION**2
    yield case(
        "batch-norm-of-sensors", lambda m, x: m.net(m.norm(x)), sensors, norm=norm, net=mlp(5, 4)
    )

    trained = nn.Linear(5, 16)
    with torch.no_grad():
        trained.weight /= DEVIATION
        trained.bias.sub_(trained.weight @ MEAN)
    yield case(
        "weights-for-sensors",
        lambda m, x: m.net(m.first(x)),
        sensors,
        first=trained,
        net=mlp(16, 4),
    )

    yield case(
        "decibels",
        lambda m, x: m.net(10 * (x * x).clamp(min=1e-10).log10() / 40),
        lambda: (torch.randn(1, 4, 16) * (3 * torch.randn(1, 4, 1)).exp(),),
        net=mlp(16, 4),
    )


def fillers() -> Iterator[Case]:
    def with_mask() -> Sample:
        return torch.randn(1, 10, 8), torch.arange(10)[None] < torch.randint(2, 11, (1, 1))

    def hidden(m: Any, x: Tensor, kept: Tensor, fill: float) -> Any:
        return m.net(x).masked_fill(~kept[..., None], fill)

    bodies: dict[str, Callable[..., Tensor]] = {
        "masked-minimum": lambda m, x, kept: hidden(m, x, kept, torch.inf).amin(1),
        "masked-sigmoid": lambda m, x, kept: hidden(m, x, kept, -1e4).sigmoid(),
        "masked-log-softmax": lambda m, x, kept: hidden(m, x, kept, -1e30).log_softmax(1)[:, :2],
        "masked-pool": lambda m, x, kept: F.max_pool1d(hidden(m, x, kept, -65504).mT, 10),
        "penalty": lambda m, x, kept: (m.net(x) - 1e6 * (~kept[..., None]).float()).amax(1),
    }
    for name, body in bodies.items():
        yield case(name, body, with_mask, net=mlp(8, 6))

    def with_additive_mask() -> Sample:
        x, kept = with_mask()
        return x, (~kept[..., None]) * -1e9

    yield case(
        "mask-input-before-maximum",
        lambda m, x, mask: (m.net(x) + mask).amax(1),
        with_additive_mask,
        net=mlp(8, 6),
    )


def thresholds() -> Iterator[Case]:
    def sometimes_loud() -> Sample:
        return (torch.randn(1, 32) * (8 if torch.rand(()) < 0.5 else 1),)

    bodies: dict[str, Callable[..., Any]] = {
        "alarm": lambda m, x: ((m.net(x) - x).abs().mean(1) > 3).float(),
        "gate": lambda m, x: torch.where(x.norm(dim=1, keepdim=True) > 15, 0.0, m.net(x)),
    }
    for name, body in bodies.items():
        normal = case(name, body, gaussian((1, 32)), net=mlp(32, 32))
        yield replace(normal, draw_test=sometimes_loud)


def states() -> Iterator[Case]:
    def drifting() -> Sample:
        return (2 + torch.randn(1, 6),)

    def variance(m: Any, x: Tensor) -> Any:
        m.power.lerp_(x * x, 0.002)
        return m.net(x * (m.power + 1e-3).rsqrt())

    def welford(m: Any, x: Tensor) -> Any:
        m.count.add_(1)
        m.mean.add_((x - m.mean) / m.count)
        return m.net(x - m.mean)

    for stream in (
        case("slow-variance", variance, drifting, power=torch.ones(1, 6), net=mlp(6, 4)),
        case(
            "welford",
            welford,
            drifting,
            count=torch.zeros(1),
            mean=torch.zeros(1, 6),
            net=mlp(6, 4),
        ),
    ):
        yield replace(stream, calibration_samples=600, test_samples=900)


def unvaried_inputs() -> Iterator[Case]:
    """Calibration sees one value in the second input, and the test sees its real ones."""

    def kept() -> Tensor:
        return torch.arange(6) < torch.randint(2, 7, (1,))

    def unvaried(
        name: str, body: Callable[..., Any], value: Tensor, real: Callable[[], Tensor]
    ) -> Case:
        made = case(name, body, lambda: (torch.randn(1, 10, 8), value), net=mlp(8, 6))
        return replace(made, draw_test=lambda: (torch.randn(1, 10, 8), real()))

    yield unvaried(
        "unseen-boolean-mask",
        lambda m, x, mask: m.net(x).masked_fill(~mask, -1e9).logsumexp(-1),
        torch.ones(6).bool(),
        kept,
    )
    yield unvaried(
        "unseen-penalty",
        lambda m, x, mask: (m.net(x) + (1 - mask) * -1e4).amax(-1),
        torch.ones(6),
        lambda: kept().float(),
    )
    yield unvaried(
        "unseen-additive-mask",
        lambda m, x, mask: (m.net(x) + mask).sigmoid(),
        torch.zeros(6),
        lambda: torch.where(kept(), 0, -torch.inf),
    )
    yield unvaried(
        "unseen-gain",
        lambda m, x, gain: m.net(x) * gain,
        torch.ones(1),
        lambda: 0.5 + 2 * torch.rand(1),
    )


def widths() -> Iterator[Case]:
    def linear_attention(m: Any, x: Tensor) -> Any:
        q, k, v = m.qkv(x).chunk(3, -1)
        sums = q.relu() @ (k.relu().mT @ F.pad(v, (0, 1), value=1))
        return sums[..., :-1] / (sums[..., -1:] + 1e-3)

    yield case("linear-attention", linear_attention, gaussian((1, 256, 8)), qkv=nn.Linear(8, 48))

    steep: dict[str, Callable[..., Tensor]] = {
        "log": lambda x: x.clamp(min=1e-6).log(),
        "reciprocal": lambda x: x.clamp(min=0.005).reciprocal(),
        "sign": lambda x: (1000 * x.relu()).clamp(max=1),
    }
    for name, function in steep.items():
        yield case(
            f"{name}-behind-clamp",
            lambda m, x, f=function: f(m.net(x).relu()) + f(x[..., :6]),
            gaussian((1, 16, 8)),
            net=mlp(8, 6),
        )

    def in_branch(m: Any, x: Tensor) -> Any:
        def loud(y: Tensor) -> Any:
            return (m.first(y) + 60).relu() - 60

        return torch.cond(x.mean() > 0, loud, m.second, (x,))

    layers = {"first": mlp(8, 4), "second": mlp(8, 4)}
    yield case("offset-in-branch", in_branch, gaussian((1, 4, 8)), **layers)


def bounded_data() -> Iterator[Case]:
    def pixels() -> Sample:
        return (torch.randint(256, (1, 1, 8, 8)) / 255 * (torch.rand(1, 1, 8, 8) < 0.4),)

    def tokens() -> Sample:
        return (torch.randint(100, (1, 12)),)

    yield case("pixels", lambda m, x: m.net(x.flatten(1)), pixels, net=mlp(64, 10))
    yield case(
        "mean-of-embedding",
        lambda m, x: m.net(m.table(x).mean(1)),
        tokens,
        table=nn.Embedding(100, 16),
        net=nn.Linear(16, 4),
    )


def cases() -> Iterator[Case]:
    yield from (*mixed_units(), *fillers(), *thresholds(), *states())
    yield from (*unvaried_inputs(), *widths(), *bounded_data())
