"""A model as lines of Python, so that one that finds a fault can be read and cut down."""

import functools
from types import CodeType

import torch
from torch import Tensor, nn

from case import Sample

LIBRARIES = {"torch": torch, "nn": nn, "F": nn.functional}
Scope = dict[str, Tensor]


class Listing(nn.Module):
    """Inputs are called x0, x1..., results v0, v1... and members self.m0, self.m1..."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs: dict[str, str] = {}
        """The expression that draws each input."""
        self.calibration_inputs: dict[str, str] = {}
        """The same for calibration, where that is unlike the test."""
        self.streams = False
        """Whether it has state that changes slowly."""
        self.members: dict[str, str] = {}
        """The expression that made each layer, weight or buffer."""
        self.lines: list[str] = []
        self.outputs: list[str] = []

    def add_member(self, expression: str) -> str:
        name, member = f"m{len(self.members)}", evaluate(expression)
        self.members[name] = expression
        if isinstance(member, nn.Module):
            self.add_module(name, _as_if_trained(member).eval())
        elif isinstance(member, nn.Parameter):
            self.register_parameter(name, member)
        else:
            self.register_buffer(name, member)
        return f"self.{name}"

    def draw(self) -> Sample:
        return tuple(evaluate(expression) for expression in self.inputs.values())

    def draw_calibration(self) -> Sample:
        return tuple(map(evaluate, (self.inputs | self.calibration_inputs).values()))

    def run(self, sample: Sample) -> Scope:
        scope = dict(zip(self.inputs, sample, strict=True))
        for line in self.lines:
            exec(_compiled(line, "exec"), LIBRARIES | {"self": self}, scope)  # noqa: S102
        return scope

    def forward(self, *x: Tensor) -> Sample:
        scope = self.run(x)
        return tuple(scope[name] for name in self.outputs)

    def __str__(self) -> str:
        return "\n".join(
            [f"self.{name} = {expression}" for name, expression in self.members.items()]
            + [f"{name} = {expression}" for name, expression in self.inputs.items()]
            + [f"# Calibration has {drawn} for {x}" for x, drawn in self.calibration_inputs.items()]
            + [*self.lines, f"return {', '.join(self.outputs)}"]
        )


def evaluate(expression: str) -> Tensor:
    result: Tensor = eval(_compiled(expression, "eval"), dict(LIBRARIES))
    return result


@functools.lru_cache(maxsize=256)
def _compiled(source: str, mode: str) -> CodeType:
    code: CodeType = compile(source, "<listing>", mode)
    return code


def _as_if_trained(layer: nn.Module) -> nn.Module:
    """A new norm scales by 1 and shifts by 0, which would hide a mix-up of its channels."""
    for tensor in layer.state_dict().values():
        if tensor.is_floating_point() and tensor.min() == tensor.max():
            tensor += torch.rand_like(tensor) - 0.5
    return layer
