"""Lists `graph.tosa` as Vela's classes for TOSA 0.80 read it, with a line for each operator.

A line is its name, the type of its result, its count of operands, and each field of its attributes.
"""

import importlib
import struct
from pathlib import Path

from ethosu.vela.tosa.Attribute import Attribute
from ethosu.vela.tosa.DType import DType
from ethosu.vela.tosa.Op import Op
from ethosu.vela.tosa.TosaGraph import TosaGraph


def name_in(enumeration, number):
    return next(name for name, value in vars(enumeration).items() if value == number)


def fields(operator):
    if operator.AttributeType() == Attribute.NONE:
        return
    kind = name_in(Attribute, operator.AttributeType())
    module = importlib.import_module(f"ethosu.vela.tosa.{kind}")
    table = getattr(module, kind)()
    table.Init(operator.Attribute().Bytes, operator.Attribute().Pos)
    for field in [name.removeprefix(f"{kind}Add") for name in vars(module) if f"{kind}Add" in name]:
        if field.endswith("Fp"):
            values = struct.unpack("<f", getattr(table, f"{field}AsNumpy")().tobytes())
        elif hasattr(table, f"{field}AsNumpy"):
            values = getattr(table, f"{field}AsNumpy")()
        else:
            values = [getattr(table, field)()]
        yield f"{field}={','.join(str(float(value)) for value in values)}"


graph = TosaGraph.GetRootAs(Path("graph.tosa").read_bytes())
version = graph.Version()
print(version._Major(), version._Minor(), version._Patch(), version._Draft())
block = graph.Regions(0).Blocks(0)
tensors = {block.Tensors(i).Name(): block.Tensors(i) for i in range(block.TensorsLength())}
for operator in map(block.Operators, range(block.OperatorsLength())):
    if operator.Op() != Op.CONST:
        result = name_in(DType, tensors[operator.Outputs(0)].Type())
        print(name_in(Op, operator.Op()), result, operator.InputsLength(), *fields(operator))
