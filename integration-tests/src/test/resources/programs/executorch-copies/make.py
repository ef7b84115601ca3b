"""Has ExecuTorch compile a model that only copies and converts, and records PyTorch's outputs."""

from pathlib import Path

import numpy as np
import torch
from executorch.exir import ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import Tensor, nn


class Copies(nn.Module):
    previous: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("previous", torch.arange(-12.0, 12).view(1, 2, 3, 4))

    def forward(self, x: Tensor, flag: Tensor) -> tuple[Tensor, ...]:
        old = self.previous.clone()
        self.previous.copy_(x)
        half = torch.cond(flag, lambda a: a.clamp(min=0), lambda a: a.clamp(max=0), (old,))
        return (
            half.view(6, 4),
            x.to(torch.int32, memory_format=torch.channels_last),
            x.view(24).unsqueeze(0),
        )


here = Path(__file__).parent
torch.manual_seed(0)
xs, flags = 9 * torch.randn(3, 1, 2, 3, 4), torch.tensor([True, False, True])
edge = to_edge(torch.export.export(Copies(), (xs[0], flags[0])))
# A view of an input that is not planned takes an instruction.
planning = MemoryPlanningPass(alloc_graph_input=False)
config = ExecutorchBackendConfig(
    passes=[InitializedMutableBufferPass(["previous"])], memory_planning_pass=planning
)
(here / "model.pte").write_bytes(edge.to_executorch(config).buffer)
np.savez(here / "inputs.npz", x=xs.numpy(), flag=flags.numpy())
outputs = zip(*map(Copies(), xs, flags), strict=True)
np.savez(
    here / "outputs.npz",
    **{f"output{i}": torch.stack(one).numpy() for i, one in enumerate(outputs)},
)
