#!/usr/bin/env python3
"""Shows how a compile's time and memory grow with the nodes, the samples and the weights.

torch.export takes hours for the largest of these models, so their archives are written directly.
"""

import argparse
import json
import math
import os
import random
import shlex
import subprocess
import sys
import tempfile
import zipfile
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FLOAT32, INT64, STRIDED = 7, 5, 7
IMAGE = (1, 4, 4, 4)
CHANNELS = IMAGE[1]
SAMPLES = 8
STAGES_SHOWN = 3

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape


Argument = Value | bool | int | float | list[int] | list[Value]


def noise(source: random.Random, count: int, low: float, high: float) -> bytes:
    """Float32 values. A long run repeats itself, since Python draws them slowly."""
    run = array("f", (source.uniform(low, high) for _ in range(min(count, 65521))))
    return (run * math.ceil(count / len(run)))[:count].tobytes()


def tensor_meta(shape: Shape, dtype: int = FLOAT32) -> object:
    return {
        "dtype": dtype,
        "sizes": [{"as_int": size} for size in shape],
        "strides": [{"as_int": math.prod(shape[axis + 1 :])} for axis in range(len(shape))],
        "storage_offset": {"as_int": 0},
        "layout": STRIDED,
    }


def encoded(argument: Argument) -> object:
    if isinstance(argument, Value):
        return {"as_tensor": {"name": argument.name}}
    if isinstance(argument, list):
        names = [{"name": item.name} for item in argument if isinstance(item, Value)]
        return {"as_tensors": names} if names else {"as_ints": argument}
    return {"as_" + type(argument).__name__: argument}


class Model:
    """An exported program in the making."""

    def __init__(self) -> None:
        self.source = random.Random(0)
        self.nodes: list[object] = []
        self.tensors: dict[str, object] = {}
        self.inputs: list[Value] = []
        self.weights: dict[Value, bytes] = {}

    def value(self, stem: str, shape: Shape, dtype: int = FLOAT32) -> Value:
        value = Value(f"{stem}_{len(self.tensors)}", shape)
        self.tensors[value.name] = tensor_meta(shape, dtype)
        return value

    def input(self, shape: Shape = IMAGE) -> Value:
        self.inputs.append(self.value("x", shape))
        return self.inputs[-1]

    def weight(self, shape: Shape, low: float, high: float) -> Value:
        value = self.value("weight", shape)
        self.weights[value] = noise(self.source, math.prod(shape), low, high)
        return value

    def call(self, operator: str, shape: Shape, /, **arguments: Argument) -> Value:
        results = [self.value(operator.split(".")[0], shape)]
        if operator == "sort.default":
            results.append(self.value("indices", shape, INT64))
        self.nodes.append(
            {
                "target": "torch.ops.aten." + operator,
                "inputs": [{"name": key, "arg": encoded(it)} for key, it in arguments.items()],
                "outputs": [encoded(result) for result in results],
            }
        )
        return results[0]

    def like(self, operator: str, x: Value, /, **arguments: Argument) -> Value:
        """A call on x whose result has the same shape."""
        return self.call(operator, x.shape, self=x, **arguments)

    def conv(self, x: Value) -> Value:
        channels = x.shape[1]
        reach = 1 / math.sqrt(channels)
        weight = self.weight((channels, channels, 1, 1), -reach, reach)
        bias = self.weight((channels,), -0.5, 0.5)
        return self.call("conv2d.default", x.shape, input=x, weight=weight, bias=bias)

    def cat(self, parts: list[Value]) -> Value:
        shape = (1, sum(part.shape[1] for part in parts), *parts[0].shape[2:])
        return self.call("cat.default", shape, tensors=parts, dim=1)

    def save(self, path: Path, outputs: list[Value]) -> None:
        parameters = [
            {"parameter": {"arg": {"name": weight.name}, "parameter_name": weight.name}}
            for weight in self.weights
        ]
        graph = {
            "inputs": [encoded(value) for value in [*self.weights, *self.inputs]],
            "outputs": [encoded(value) for value in outputs],
            "nodes": self.nodes,
            "tensor_values": self.tensors,
        }
        signature = {
            "input_specs": [
                *parameters,
                *({"user_input": {"arg": encoded(x)}} for x in self.inputs),
            ],
            "output_specs": [{"user_output": {"arg": encoded(value)}} for value in outputs],
        }
        program = {
            "graph_module": {"graph": graph, "signature": signature},
            "schema_version": {"major": 8, "minor": 0},
        }
        table = {
            weight.name: {"path_name": weight.name, "tensor_meta": self.tensors[weight.name]}
            for weight in self.weights
        }
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model/archive_format", "pt2")
            archive.writestr("model/models/model.json", json.dumps(program))
            for folder, config in [("weights", table), ("constants", {})]:
                name = f"model/data/{folder}/model_{folder}_config.json"
                archive.writestr(name, json.dumps({"config": config}))
            for weight, contents in self.weights.items():
                archive.writestr("model/data/weights/" + weight.name, contents)

    def save_samples(self, path: Path, count: int) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for x in self.inputs:
                shape = (count, *x.shape)
                fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
                header = f"{fields}\n".encode()
                start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header
                contents = noise(self.source, math.prod(shape), -1, 1)
                archive.writestr(x.name + ".npy", start + contents)


def chain(m: Model, nodes: int) -> list[Value]:
    """Residual blocks, one after the other."""
    x = m.input()
    while len(m.nodes) < nodes:
        mean, shift = (m.weight((CHANNELS,), -0.2, 0.2) for _ in range(2))
        variance, gain = (m.weight((CHANNELS,), 0.8, 1.2) for _ in range(2))
        normed = m.call(
            "batch_norm.default",
            x.shape,
            input=m.conv(x),
            weight=gain,
            bias=shift,
            running_mean=mean,
            running_var=variance,
            training=False,
        )
        x = m.like("tanh.default", m.like("add.Tensor", m.like("relu.default", normed), other=x))
    return [x]


def fan(m: Model, nodes: int) -> list[Value]:
    """One tensor that all layers read, and one concat of all their results."""
    x = m.input()
    return [m.cat([m.like("relu.default", m.conv(x)) for _ in range(nodes // 2)])]


def ladder(m: Model, nodes: int) -> list[Value]:
    """Two rails of permutes that do not cancel, joined at each rung."""
    left, right = m.input(), m.input()
    while len(m.nodes) < nodes:
        left = m.like("permute.default", left, dims=[0, 2, 3, 1])
        right = m.like("permute.default", right, dims=[0, 1, 3, 2])
        rung = m.like("add.Tensor", left, other=right)
        left, right = m.like("sigmoid.default", rung), m.like("maximum.default", left, other=right)
    return [left, right]


def ports(m: Model, nodes: int) -> list[Value]:
    """An input and an output for each layer."""
    return [m.like("relu.default", m.conv(m.input())) for _ in range(nodes // 2)]


def affine(m: Model, nodes: int) -> list[Value]:
    """Scales and shifts that all fold into one layer."""
    x = m.conv(m.input())
    while len(m.nodes) < nodes:
        x = m.like("mul.Tensor", x, other=m.weight((1, CHANNELS, 1, 1), 0.99, 1.01))
        x = m.like("add.Tensor", x, other=m.weight((1, CHANNELS, 1, 1), -0.01, 0.01))
    return [x]


def writes(m: Model, nodes: int) -> list[Value]:
    """Writes in place, through views of one tensor."""
    x = m.conv(m.input())
    while len(m.nodes) < nodes:
        at = len(m.nodes) % CHANNELS
        row = m.call("slice.Tensor", (1, 1, *IMAGE[2:]), self=x, dim=1, start=at, end=at + 1)
        m.like("sigmoid_.default", row)
    return [x]


def cpu(m: Model, nodes: int) -> list[Value]:
    """Sorts, which only the CPU can do. Every tenth result stays alive to the end."""
    values = [m.input()]
    while len(m.nodes) < nodes:
        values.append(m.like("sort.default", values[-1], dim=1 + len(values) % 3))
    return values[::-10][:-1]


def delegates(m: Model, nodes: int) -> list[Value]:
    """Layers that alternate between the accelerator and the CPU."""
    x = m.input()
    while len(m.nodes) < nodes:
        x = m.like("sort.default", m.like("tanh.default", m.conv(x)), dim=2)
    return [x]


def stack(m: Model, shape: Shape, layers: int) -> list[Value]:
    x = m.input(shape)
    for _ in range(layers):
        x = m.like("relu.default", m.conv(x))
    return [x]


def weights(m: Model, count: int) -> list[Value]:
    """Layers of a quarter of a million weights, until there are a thousand times as many as asked."""
    return stack(m, (1, 500, 2, 2), count // 250)


def samples(m: Model, count: int) -> list[Value]:
    """A fixed model, for as many samples as asked."""
    return stack(m, (1, 16, 16, 16), 20)


MODELS: dict[str, Callable[[Model, int], list[Value]]] = {
    make.__name__: make
    for make in (chain, fan, ladder, ports, affine, writes, cpu, delegates, weights, samples)
}


def write_case(name: str, size: int, folder: Path) -> None:
    model = Model()
    model.save(folder / "model.pt2", MODELS[name](model, size))
    model.save_samples(folder / "calibration.npz", size if name == "samples" else SAMPLES)


def measure(command: Sequence[str], folder: Path) -> str:
    """Compiles the case in a folder, and gives the cells of its row."""
    with open(folder / "report.json", "w+") as report, open(folder / "log", "w+") as log:
        process = subprocess.Popen(command, stdout=report, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        report.seek(0)
        if process.returncode != 0:
            sys.exit(f"{log.read()[-2000:]}The compile ended with status {process.returncode}.")
        steps = json.load(report)["steps"]
    slowest = sorted(steps, key=lambda step: -step["milliseconds"])[:STAGES_SHOWN]
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{usage.ru_utime + usage.ru_stime:.1f} | {peak_bytes / 2**20:,.0f} | " + ", ".join(
        f"{step['id']} {step['milliseconds'] / 1000:.1f}" for step in slowest
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="models:\n" + "\n".join(f"  {k:10} {v.__doc__}" for k, v in MODELS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("models", nargs="*", default=["chain", "fan", "ladder"], metavar="MODEL")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--target", default="tosa-1.0+int")
    parser.add_argument("--options", default="", help="further options for tosail compile")
    parser.add_argument("--tosail", default=str(ROOT / "tosail"), help="the command to measure")
    parser.add_argument("--write", type=Path, help="only write the last case, into this folder")
    args = parser.parse_args()
    if unknown := set(args.models) - set(MODELS):
        parser.error(f"there is no model {unknown.pop()}")
    if args.write:
        args.write.mkdir(parents=True, exist_ok=True)
        write_case(args.models[-1], args.sizes[-1], args.write)
        return
    tosail = shlex.split(args.tosail)
    # This also builds Tosail, if that is due.
    subprocess.run([*tosail, "--version"], check=True, stdout=subprocess.DEVNULL)
    print("| Model | Size | CPU seconds | Peak MiB | Slowest steps, in seconds |")
    print("|---|---|---|---|---|")
    for name in args.models:
        for size in args.sizes:
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                # A child inherits its parent's peak memory, so this process must stay small.
                writer = [sys.executable, __file__, name, f"--sizes={size}", f"--write={folder}"]
                subprocess.run(writer, check=True)
                command = [*tosail, "compile", str(folder / "model.pt2"), "--json"]
                command += [f"--calibration={folder / 'calibration.npz'}", f"--output={folder}/out"]
                command += [f"--target={args.target}", *shlex.split(args.options)]
                print(f"| {name} | {size:,} | {measure(command, folder)} |", flush=True)


if __name__ == "__main__":
    main()
