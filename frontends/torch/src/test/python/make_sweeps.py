"""Writes the small conformance cases as test archives, to which the import must agree in float.

Name families to write only those. Run it with PyTorch 2.9 or later.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import torch
from make_fixtures import OUT, expectation, save
from torch.utils._pytree import keystr, tree_leaves_with_path

sys.path.append(str(Path(__file__).resolve().parents[5] / "integration-tests/conformance"))

FAMILIES = "elementwise", "images", "integers", "orderings", "quantized", "shapes", "spectra"


def flattened(results: Any) -> dict[str, torch.Tensor]:
    return {keystr(path): leaf for path, leaf in tree_leaves_with_path(results)}


def write(name: str, case: Any) -> None:
    torch.manual_seed(0)
    model, example = case.model.eval(), case.draw()
    expected = expectation(lambda *x: flattened(model(*x)), example, 1)
    save(f"sweeps/{name}", case.export(example), expected)


def main() -> None:
    (OUT / "sweeps").mkdir(exist_ok=True)
    for family in sys.argv[1:] or FAMILIES:
        torch.manual_seed(0)
        for case in list(importlib.import_module(f"families.{family}").cases()):
            write(f"{family}-{case.name}", case)


if __name__ == "__main__":
    main()
