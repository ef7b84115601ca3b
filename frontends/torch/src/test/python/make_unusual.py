"""Writes the test archives of complex numbers and of unfinished quantization. It needs torchao."""

import torch
import torch.ao.quantization as observers
import torchao.quantization as subclasses
from make_fixtures import Model, accepted, refused, save
from torch import Tensor, nn


def rotating(m: Model, x: Tensor) -> dict[str, Tensor]:
    m.state.mul_(0.6 + 0.7j).add_(x)
    return {"real": m.state.real + 0, "length": m.state.abs()}


def after_a_write(x: Tensor, *, reads_base: bool) -> Tensor:
    z = torch.fft.fft(x)
    pairs = torch.view_as_real(z).mul_(2)
    return z.abs() if reads_base else pairs + 0


def dynamically(_: Model, x: Tensor) -> Tensor:
    decomposed = torch.ops.quantized_decomposed
    grid = decomposed.choose_qparams.tensor(x, -128, 127, 1e-6, torch.int8)
    return decomposed.quantize_per_tensor.tensor(x, *grid, -128, 127, torch.int8)


def main() -> None:
    torch.manual_seed(0)
    state = torch.randn(3, dtype=torch.complex64)
    accepted("complex-state", Model(rotating, state=state), torch.randn(3), calls=3)
    accepted(
        "complex-view",
        Model(lambda _, x: {"pairs": after_a_write(x, reads_base=False)}),
        torch.randn(3),
    )
    refused("complex-stale", lambda _, x: after_a_write(x, reads_base=True))
    refused("complex-output", lambda _, x: torch.fft.rfft(x))
    refused("complex-sine", lambda _, x: torch.fft.rfft(x).sin().abs())
    refused("complex-truth", lambda _, x: torch.fft.rfft(x).bool())
    refused("long-transform", lambda _, x: torch.fft.rfft(x, 4097).abs())
    piled = torch.zeros(17, dtype=torch.long)
    refused("piled-sum", lambda m, x: x.index_add(0, m.i, x[:1].expand(17, 2, 3, 3)), i=piled)

    refused("observer", lambda m, x: m.watch(x), watch=observers.MinMaxObserver())
    refused(
        "fused-observer", lambda m, x: m.watch(x), watch=observers.FusedMovingAvgObsFakeQuantize()
    )
    refused("dynamic-scales", dynamically)
    refused(
        "computed-scale",
        lambda _, x: torch.fake_quantize_per_tensor_affine(x, x.max(), torch.tensor(0).int(), 0, 9),
    )
    layer = nn.Sequential(nn.Linear(3, 2))
    subclasses.quantize_(layer, subclasses.Int8WeightOnlyConfig())
    save("subclass", torch.export.export(layer, (torch.randn(1, 3),)))


if __name__ == "__main__":
    with torch.no_grad():
        main()
