"""The layers of torch.nn, with arguments at their edges."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn

from case import Case, Model, gaussian


def side_by_side(name: str, shape: tuple[int, ...], *layers: nn.Module) -> tuple[Case, Case]:
    def body(m: Any, x: Tensor) -> dict[str, Tensor]:
        return {f"{i} {type(layer).__name__}": layer(x) for i, layer in enumerate(m.layers)}

    return Case(
        name, Model(body, layers=nn.ModuleList(layers)), gaussian(shape)
    ).in_both_spellings()


def cases() -> Iterator[Case]:
    yield from side_by_side(
        "activations",
        (2, 4, 6),
        *(nn.CELU(0.5), nn.GELU("tanh"), nn.GLU(1), nn.Hardshrink(0.1), nn.Hardtanh(0.5, 2)),
        *(nn.LogSigmoid(), nn.LogSoftmax(0), nn.Mish(), nn.PReLU(4), nn.RReLU(), nn.SELU()),
        *(nn.Softmax2d(), nn.Softplus(2, 1), nn.Softshrink(), nn.Threshold(0, -0.1)),
        *(nn.AlphaDropout(), nn.Dropout1d(), nn.Dropout3d(), nn.Unflatten(-1, (2, -1))),
    )
    yield from side_by_side(
        "lines",
        (4, 11),
        nn.Conv1d(4, 6, 4, padding="same", groups=2, padding_mode="reflect"),
        nn.Conv1d(4, 8, 3, 5, 4, 2, 4),
        nn.ConvTranspose1d(4, 2, 2, 3, 1, 2, 2, dilation=2),
        nn.AvgPool1d(3, 4, 1, ceil_mode=True, count_include_pad=False),
        nn.MaxPool1d(2, 3, 1, 2, ceil_mode=True),
        nn.LPPool1d(2, 3),
        nn.AdaptiveAvgPool1d(13),
        nn.AdaptiveMaxPool1d(4),
        nn.ConstantPad1d((-2, 3), 1.5),
        nn.CircularPad1d((11, 0)),
        nn.InstanceNorm1d(4, affine=True),
    )
    yield from side_by_side(
        "images",
        (2, 4, 6, 9),
        nn.Conv2d(4, 4, (6, 1), padding=(0, 2), padding_mode="circular"),
        nn.Conv2d(4, 12, (2, 4), padding="same", dilation=(3, 1), groups=4),
        nn.ConvTranspose2d(4, 4, (1, 4), (3, 2), (0, 3), (2, 1), 4),
        nn.AvgPool2d((3, 2), 2, 1, ceil_mode=True, divisor_override=2),
        nn.MaxPool2d((6, 1), 4, ceil_mode=True),
        nn.LPPool2d(2, 2, ceil_mode=True),
        nn.AdaptiveAvgPool2d((None, 4)),
        nn.LocalResponseNorm(3, alpha=1),
        nn.ChannelShuffle(2),
        nn.PixelShuffle(2),
        nn.PixelUnshuffle(3),
        nn.ReflectionPad2d((3, -1, 0, 5)),
        nn.ZeroPad2d((0, 0, -1, 2)),
        nn.UpsamplingBilinear2d((7, 1)),
        nn.Upsample(scale_factor=(0.5, 1.5), mode="nearest-exact"),
        nn.Upsample((4, 2), mode="area"),
        nn.Unfold(3, stride=2),
    )
    yield from side_by_side(
        "volumes",
        (1, 2, 4, 5, 6),
        nn.Conv3d(2, 4, (2, 1, 3), (2, 4, 1), (1, 0, 2), (2, 1, 1), 2),
        nn.Conv3d(2, 1, 2, padding="same", padding_mode="replicate"),
        nn.ConvTranspose3d(2, 2, 2, (2, 1, 3), (0, 1, 1), (1, 0, 0)),
        nn.AvgPool3d(3, 2, 1, ceil_mode=True, count_include_pad=False),
        nn.MaxPool3d((3, 1, 2), 2, ceil_mode=True),
        nn.AdaptiveAvgPool3d((3, 1, 4)),
        nn.BatchNorm3d(2),
        nn.ReplicationPad3d((1, 0, 0, 2, 3, 0)),
        nn.Upsample(scale_factor=1.5, mode="trilinear"),
        nn.LocalResponseNorm(2),
    )
