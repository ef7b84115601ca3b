"""A listing that grows by random lines, and the choices that its recipes make."""

import copy
import math
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from random_models.listing import Listing

T = TypeVar("T")
Shape = tuple[int, ...]

SIZES = (1, 1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17, 24, 32, 33)
MOST_INPUT_ELEMENTS = 1500
MOST_ELEMENTS = 6000
MOST_INPUTS = 4
RANKS = range(1, 6)


class Unfit(Exception):
    """The draft has no value for this recipe."""


@dataclass(frozen=True)
class Value:
    """A tensor that a line may read. It prints as its name."""

    name: str
    shape: Shape
    kind: str
    """float, int or bool."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __str__(self) -> str:
        return self.name


class Draft:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.listing = Listing()
        self.values: list[Value] = []
        self.unread: list[Value] = []
        self.parts: list[int] = []
        """For each column of the last result, the part that it is judged with."""

    def extended(self, recipe: Callable[["Draft"], str]) -> "Draft | None":
        """A copy with the recipe's line, unless PyTorch rejects it or the result is out of bounds.

        In a line, `$` stands for its result. A line without one is the result's expression.
        """
        draft = copy.deepcopy(self, {id(self.chance): self.chance})
        name = f"v{len(self.listing.lines)}"
        try:
            line = recipe(draft)
            draft.listing.lines.append((line if "$" in line else f"$ = {line}").replace("$", name))
            result = copy.deepcopy(draft.listing).run(draft.listing.draw())[name]
        except (Unfit, RuntimeError, ValueError, IndexError, AssertionError):
            return None
        if not 0 < result.numel() <= MOST_ELEMENTS or result.dim() > max(RANKS):
            return None
        if "$" in line and _overlaps_itself(result):
            return None  # PyTorch leaves open what a write to it gives.
        draft.unread.append(draft._value(name, result))
        return draft

    def one(self, *options: T) -> T:
        return self.chance.choice(options)

    def between(self, low: int, high: int) -> int:
        return self.chance.randint(low, high)

    def several(self, count: int, *options: int) -> Shape:
        """Often all the same, as kernels and strides are."""
        if self.maybe():
            return (self.one(*options),) * count
        return tuple(self.chance.choices(options, k=count))

    def maybe(self, probability: float = 0.5) -> bool:
        return self.chance.random() < probability

    def size(self) -> int:
        return self.one(*SIZES)

    def number(self) -> float:
        return self.one(0.5, 2, -1, 1, 3, 0.1, -0.25, round(self.chance.uniform(-2, 2), 2))

    def axis(self, x: Value) -> int:
        return self.between(-x.rank, x.rank - 1)

    def axes(self, x: Value) -> Shape:
        return tuple(self.chance.sample(range(x.rank), self.between(1, min(x.rank, 3))))

    def shape(self, rank: int) -> Shape:
        while True:
            shape = [self.size() for _ in range(rank)]
            if rank > 1 and self.maybe(0.7):
                shape[0] = self.one(1, 1, 1, 2, 3)
            if math.prod(shape) <= MOST_INPUT_ELEMENTS:
                return tuple(shape)

    def read(self, ranks: Collection[int] = RANKS, kinds: str = "float") -> Value:
        """Mostly a value that nothing has read yet, so that models get deep as well as wide."""
        fitting = [x for x in self.values if x.rank in ranks and x.kind in kinds]
        if not fitting:
            raise Unfit
        unread = [x for x in fitting if x in self.unread]
        if not unread and self.maybe(0.7):
            raise Unfit
        return self._take(unread if unread and self.maybe(0.85) else fitting)

    def partner(self, x: Value) -> str:
        """An operand that broadcasts with x."""
        fitting = [y for y in self.values if y.kind == x.kind and _broadcast(x.shape, y.shape)]
        if (others := [y for y in fitting if y != x]) and self.maybe(0.7):
            return self._take([y for y in others if y in self.unread] or others).name
        if self.maybe(0.05):
            return x.name
        shape = [self.one(size, size, 1 if size > 1 else self.one(1, 3)) for size in x.shape]
        return self.operand(tuple(shape[self.one(0, self.between(0, x.rank)) :]), x.kind)

    def operand(self, shape: Shape, kind: str = "float") -> str:
        """A value, a new input or a constant, of just this shape."""
        fitting = [y for y in self.values if (y.shape, y.kind) == (shape, kind)]
        if fitting and self.maybe(0.7):
            return self._take(fitting).name
        if shape and len(self.listing.inputs) < MOST_INPUTS and self.maybe():
            return self.new_input(shape, kind).name
        drawn = self._drawn(shape, kind)
        return self.member(f"nn.Parameter({drawn})" if kind == "float" else drawn)

    def member(self, expression: str) -> str:
        return self.listing.add_member(expression)

    def new_input(self, shape: Shape, kind: str) -> Value:
        name, drawn = f"x{len(self.listing.inputs)}", self._drawn(shape, kind)
        if len(shape) == 4 and self.maybe(0.15):
            drawn = f"({drawn}).contiguous(memory_format=torch.channels_last)"
        self.listing.inputs[name] = drawn
        return self._value(name, self.listing.draw()[-1])

    def _drawn(self, shape: Shape, kind: str) -> str:
        if kind == "bool":
            return f"torch.rand({shape}) < {self.one(0.3, 0.5, 0.8)}"
        if kind == "int":
            dtype = self.one("int64", "int64", "int64", "int32", "int32", "int16", "int8", "uint8")
            low = 0 if dtype == "uint8" else self.one(0, -9)
            return f"torch.randint({low}, {self.one(4, 10, 100)}, {shape}, dtype=torch.{dtype})"
        normal, uniform = f"torch.randn({shape})", f"torch.rand({shape})"
        return self.one(normal, normal, normal, uniform, f"3 * {normal} + 1", f"{uniform} - 2")

    def _value(self, name: str, tensor: Tensor) -> Value:
        whole = "bool" if tensor.dtype == torch.bool else "int"
        self.values.append(
            Value(name, tuple(tensor.shape), "float" if tensor.is_floating_point() else whole)
        )
        return self.values[-1]

    def _take(self, values: Sequence[Value]) -> Value:
        value = self.chance.choice(values)
        if value in self.unread:
            self.unread.remove(value)
        return value


def _overlaps_itself(x: Tensor) -> bool:
    memory = torch.arange(x.untyped_storage().nbytes() // x.element_size())
    return bool(memory.as_strided(x.shape, x.stride()).unique().numel() < x.numel())


def _broadcast(a: Shape, b: Shape) -> bool:
    return all(m == n or 1 in (m, n) for m, n in zip(reversed(a), reversed(b), strict=False))
