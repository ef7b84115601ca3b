"""Has ExecuTorch write branch.pte: a delegate, kernels, a branch and a constant method."""

from pathlib import Path

import torch
from executorch.exir import to_edge
from executorch.exir.backend.backend_api import to_backend
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.compile_spec_schema import CompileSpec

FIXTURE = Path(__file__).parents[1] / "resources/dev/tosail/internal/pte/branch.pte"
EXAMPLE = (torch.ones(1, 2, 3, 4).to(memory_format=torch.channels_last),)


class Echo(BackendDetails):
    @staticmethod
    def preprocess(program: object, specs: list[CompileSpec]) -> PreprocessResult:
        return PreprocessResult(processed_bytes=b"a blob")


class Branch(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        part = to_edge(torch.export.export(torch.nn.Tanh(), EXAMPLE)).exported_program()
        self.delegated = to_backend("Echo", part, [CompileSpec("key", b"value")])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.delegated(x).sum(dim=(2, 3))
        return torch.cond(y.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (y,))


if __name__ == "__main__":
    edge = to_edge(torch.export.export(Branch(), EXAMPLE), constant_methods={"input0_scale": 0.25})
    FIXTURE.write_bytes(edge.to_executorch().buffer)
