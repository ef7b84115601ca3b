"""Exports a model with a custom operator, and its calibration data. It needs PyTorch 2.9 or later.

The weights are random and seeded.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

HERE = Path(__file__).resolve().parent


@torch.library.custom_op("audio::snake", mutates_args=())
def snake(x: Tensor, alpha: Tensor) -> Tensor:
    return x + torch.sin(alpha * x) ** 2 / alpha


@snake.register_fake
def snake_result(x: Tensor, alpha: Tensor) -> Tensor:
    """Tells the exporter the result's shape and type."""
    return torch.empty_like(x)


class Codec(nn.Module):
    """A block of an audio decoder. The custom operator has a frequency for each channel."""

    def __init__(self, channels: int = 8) -> None:
        super().__init__()
        self.widen = nn.Conv1d(1, channels, 3, padding=1)
        self.alpha = nn.Parameter(torch.linspace(0.5, 2, channels).reshape(channels, 1))
        self.narrow = nn.Conv1d(channels, 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        wave: Tensor = self.narrow(snake(self.widen(x), self.alpha))
        return wave


def main() -> None:
    torch.manual_seed(0)
    model = Codec().eval()
    samples = torch.randn(32, 1, 1, 32)
    program = torch.export.export(model, (samples[0].clone(),))
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # It names this machine's folders.
    torch.export.save(program, HERE / "model.pt2")
    np.savez_compressed(HERE / "calibration.npz", x=samples.numpy())


if __name__ == "__main__":
    main()
