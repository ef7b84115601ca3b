"""Writes the test archives that differ in how they were exported or saved."""

import copy
import io
import json
import math
import zipfile
from typing import Any

import torch
import torch.ao.quantization.fx._decomposed  # Registers quantized_decomposed.
import torch.nn.functional as F
from make_fixtures import OUT, Model, Results, accepted, expectation, save
from torch import Tensor, nn

Q = torch.ops.quantized_decomposed


def rounded(x: Tensor, scale: float, zero: int, low: int = -128, high: int = 127) -> Tensor:
    spec = (scale, zero, low, high, torch.uint8 if high > 127 else torch.int8)
    result: Tensor = Q.dequantize_per_tensor(Q.quantize_per_tensor(x, *spec), *spec)
    return result


def quantized(m: Any, x: Tensor) -> Results:
    """The forms that convert_pt2e leaves. The scales are odd, so that no value is a tie."""
    channels = (m.scales, m.zeros, 0, -127, 127, torch.int8)
    columns = (m.scales, m.zeros, 1, -127, 127, torch.int8)
    x = rounded(x, 0.0213, 3)
    y = rounded(
        F.conv2d(x, Q.dequantize_per_channel(m.kernel, *channels), m.bias).relu(), 0.0317, -128
    )
    matrix = Q.dequantize_per_channel(Q.quantize_per_channel(m.matrix, *columns), *columns)
    return {
        "float bias and relu": y,
        "norm": rounded(m.norm(y / m.gain), 0.0531, -9),
        "product": rounded(F.max_pool2d(y, 2).flatten(1) @ matrix, 0.0713, 5),
        "narrow": rounded(x * 1.7, 0.0171, 0, -100, 100),
        "unsigned": rounded(x.sigmoid(), 0.00391, 0, 0, 255),
    }


def quantized_model() -> Model:
    return Model(
        quantized,
        kernel=torch.randint(-127, 128, (3, 2, 3, 3), dtype=torch.int8),
        scales=torch.tensor([0.0031, 0.0043, 0.0057]),
        zeros=torch.zeros(3, dtype=torch.int64),
        bias=torch.randn(3),
        matrix=torch.randn(3, 3) / 3,
        gain=torch.rand(3, 1, 1) + 0.5,
        norm=nn.BatchNorm2d(3),
    )


def codes(_: Any, x: Tensor, given: Tensor) -> Results:
    spec = (0.0213, 3, -128, 127, torch.int8)
    return {
        "returned": Q.quantize_per_tensor(x, *spec),
        "taken": Q.dequantize_per_tensor(given, *spec),
        "rescaled": Q.dequantize_per_tensor(Q.quantize_per_tensor(x, *spec), 0.5, 0, *spec[2:]),
    }


def wrapped(m: Any, x: Tensor) -> Results:
    """The values are small whole numbers, which bfloat16 holds exactly."""
    first = x + 1
    with torch.no_grad():
        second, third = first + 2, (first * x).t()
        m.total.add_(x)
        with torch.autocast("cpu", torch.bfloat16):
            product = F.linear(second, m.matrix)
            with torch.autocast("cpu", enabled=False):
                inner = product.float() + x
    with torch.autocast("cpu", torch.bfloat16):
        again = F.linear(x, m.matrix).relu()
    return {"outer": first + second, "third": third + m.total, "inner": inner, "again": again}


def widths(m: Any, x: Tensor, wide: Tensor) -> Results:
    """The values are small whole numbers, which all floats hold exactly."""
    m.total.add_(x)
    wide.add_(1)
    return {
        "half": F.linear(x, m.matrix).relu() + m.total,
        "bfloat16": x.bfloat16() * m.brain,
        "double": wide * x,
        "returned": x,
    }


def old(m: Any, x: Tensor) -> Results:
    m.total.add_(m.second(m.first(x)))
    return {"y": (m.total * m.constant + m.transient).clamp(-math.inf, 0.5)}


def pickled(value: object) -> bytes:
    saved = io.BytesIO()
    torch.save(value, saved)
    return saved.getvalue()


def save_old_layouts() -> None:
    """Packs one functional program as PyTorch 2.4 and 2.8 did, so that neither need be installed."""
    model = Model(old, first=nn.Linear(3, 3), second=nn.Linear(3, 3), total=torch.randn(3))
    model.get_submodule("second").weight = model.get_parameter("first.weight")
    model.register_buffer("transient", torch.randn(9)[2::3], persistent=False)
    model.constant = torch.randn(3)
    example = (torch.randn(3),)
    expected = expectation(copy.deepcopy(model), example, 2).encode()
    program = torch.export.export(model, example).run_decompositions()
    save("layout-2.8", program)
    with zipfile.ZipFile(OUT / "layout-2.8.pt2") as current:
        text = current.read("archive/models/model.json")
    document = json.loads(text.replace(b'"-Infinity"', b"-Infinity"))
    document["schema_version"] = {"major": 5, "minor": 3}
    del document["torch_version"]
    weights = pickled(model.state_dict(keep_vars=True))
    constants, inputs = pickled(program.constants), pickled((example, {}))
    layouts = {
        "2.4": {
            "serialized_exported_program.json": json.dumps(document).encode(),
            "serialized_state_dict.pt": weights,
            "serialized_constants.pt": constants,
            "serialized_example_inputs.pt": inputs,
        },
        "2.8": {
            "archive/models/model.json": text,
            "archive/data/weights/model.pt": weights,
            "archive/data/constants/model.pt": constants,
            "archive/data/sample_inputs/model.pt": inputs,
        },
    }
    for version, entries in layouts.items():
        with zipfile.ZipFile(OUT / f"layout-{version}.pt2", "w") as packed:
            for entry, data in (entries | {"archive/expected.txt": expected}).items():
                packed.writestr(zipfile.ZipInfo(entry), data, zipfile.ZIP_DEFLATED, 9)


def whole(*shape: int) -> Tensor:
    return torch.randint(-3, 4, shape).float()


def main() -> None:
    torch.manual_seed(0)
    with torch.no_grad():
        accepted("quantized", quantized_model(), torch.randn(1, 2, 4, 4))
        accepted("codes", Model(codes), torch.randn(5), torch.randint(-128, 128, (5,)).char())
        halves = {
            "matrix": whole(3, 3).half(),
            "total": whole(3).half(),
            "brain": whole(3).bfloat16(),
        }
        accepted("widths", Model(widths, **halves), whole(3).half(), whole(3).double(), calls=2)
        save_old_layouts()

    model, example = Model(wrapped, matrix=whole(2, 2), total=whole(2, 2)), (whole(2, 2),)
    expected = expectation(copy.deepcopy(model), example, 2)
    save("wrapped", torch.export.export(model, example), expected)


if __name__ == "__main__":
    main()
