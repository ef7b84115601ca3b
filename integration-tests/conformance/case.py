"""A conformance case, and how it is written for the judge."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import keystr, tree_leaves, tree_leaves_with_path, tree_map

Sample = tuple[Tensor, ...]


class Model(nn.Module):
    """A function of the module and the inputs. Plain tensors among the members become buffers."""

    def __init__(self, body: Callable[..., Any], **members: nn.Module | Tensor) -> None:
        super().__init__()
        self.body = body
        for name, member in members.items():
            if isinstance(member, nn.Module | nn.Parameter):
                setattr(self, name, member)
            else:
                self.register_buffer(name, member)

    def forward(self, *x: Tensor) -> Any:
        return self.body(self, *x)


def gaussian(*shapes: Sequence[int]) -> Callable[[], Sample]:
    """Draws one input of each shape."""
    return lambda: tuple(torch.randn(tuple(shape)) for shape in shapes)


def spaced(*shapes: Sequence[int]) -> Callable[[], Sample]:
    """Shuffles evenly spaced values for each shape, so that up to 200 stay apart in int8."""

    def shuffled(shape: Sequence[int]) -> Tensor:
        count = torch.Size(shape).numel()
        return torch.linspace(-2, 2.1, count)[torch.randperm(count)].view(tuple(shape))

    return lambda: tuple(shuffled(shape) for shape in shapes)


@dataclass(frozen=True)
class Case:
    """A model, and where its inputs come from. Test samples run in order, so state carries over."""

    name: str
    model: nn.Module
    draw: Callable[[], Sample]
    calibration_samples: int = 32
    """0 for a model that is quantized already."""
    test_samples: int = 8
    decomposed: bool = False
    """Whether the archive is saved after `run_decompositions()`."""
    example: Sample | None = None
    """The inputs to export with, where they differ from those that are drawn."""
    dynamic_shapes: Any = None
    flags: str = ""
    """What the compile needs besides the judge's own flags."""
    parts: Tensor | None = None
    """A number for each part of the first output that is judged alone. It broadcasts."""
    draw_test: Callable[[], Sample] | None = None
    """Draws the test samples, where they are unlike those of calibration."""
    arrange: Callable[[list[Sample]], list[Sample]] = list
    """Reorders or spoils the calibration samples."""

    def in_both_spellings(self) -> tuple["Case", "Case"]:
        """As exported by default, and in Core ATen."""
        return self, replace(self, name=f"{self.name}-core", decomposed=True)

    def write(self, folder: Path) -> None:
        model = copy.deepcopy(self.model).eval()
        test = [(self.draw_test or self.draw)() for _ in range(self.test_samples)]
        program = self.export(self.example or test[0])
        names = [str(name) for name in program.graph_signature.user_inputs]
        with torch.no_grad():
            returned = [tree_map(torch.clone, model(*_copies(sample))) for sample in test]
        results = [tuple(tree_leaves(outputs)) for outputs in returned]
        folder.mkdir(parents=True, exist_ok=True)
        torch.export.save(program, folder / "model.pt2")
        labels = [keystr(path) for path, _ in tree_leaves_with_path(returned[0])]
        (folder / "outputs.txt").write_text("\n".join(labels) + "\n")
        if self.parts is not None:
            numbers = self.parts.long().expand(len(test), *results[0][0].shape)
            np.savez(folder / "parts.npz", output0=numbers.numpy())
        if self.flags:
            (folder / "flags.txt").write_text(self.flags + "\n")
        calibration = self.arrange([self.draw() for _ in range(self.calibration_samples)])
        write_samples(folder, names, calibration, test, results)

    def export(self, example: Sample) -> torch.export.ExportedProgram:
        program = torch.export.export(
            copy.deepcopy(self.model).eval(), _copies(example), dynamic_shapes=self.dynamic_shapes
        )
        return program.run_decompositions() if self.decomposed else program


def sweep(name: str, draw: Callable[[], Sample], body: Callable[..., Any]) -> tuple[Case, Case]:
    """A function of the inputs alone, in both spellings."""
    return Case(name, Model(lambda _, *x: body(*x)), draw).in_both_spellings()


def write_samples(
    folder: Path,
    names: Sequence[str],
    calibration: Sequence[Sample],
    test: Sequence[Sample],
    results: Sequence[Sample],
) -> None:
    """Each array stacks the samples of one input, or PyTorch's values of one output."""
    expected = [f"expected{i}" for i in range(len(results[0]))]
    np.savez(folder / "test.npz", **_stacked(names, test), **_stacked(expected, results))
    if calibration:
        np.savez(folder / "calibration.npz", **_stacked(names, calibration))


def _stacked(names: Sequence[str], samples: Sequence[Sample]) -> dict[str, Any]:
    return {name: torch.stack([row[i] for row in samples]).numpy() for i, name in enumerate(names)}


def _copies(tensors: Sequence[Tensor]) -> Sample:
    return tuple(tensor.detach().clone() for tensor in tensors)
