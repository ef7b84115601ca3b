"""Runs published Ethos-U command streams through `tosail run`.

Each folder under FOLDER has a `model_vela.tflite`. One with an `input0.bin` must give exactly its `output0.bin`. Those
named `agree-*` are one network for several NPUs, and must agree on random inputs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TOSAIL = Path(__file__).resolve().parents[2] / "tosail"
SAMPLES = 16

Codes = NDArray[np.int8]


def run(folder: Path, samples: Codes) -> Codes:
    """The output for each row of samples."""
    with tempfile.TemporaryDirectory() as scratch:
        inputs, outputs = Path(scratch, "inputs.npy"), Path(scratch, "outputs.npz")
        np.save(inputs, samples)
        command: list[str | Path] = [
            TOSAIL,
            "run",
            folder / "model_vela.tflite",
            "--input",
            inputs,
            "--output",
            outputs,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with np.load(outputs) as arrays:
            result: Codes = arrays["output0"].reshape(len(samples), -1)
    return result


def report(folder: Path, actual: Codes, expected: Codes, source: str) -> bool:
    same = np.array_equal(actual, expected)
    print(f"{folder.name}: {'equals' if same else 'DIFFERS from'} {source}")
    return same


def is_exact(folder: Path) -> bool:
    given, expected = (
        np.fromfile(folder / name, np.int8)[None] for name in ("input0.bin", "output0.bin")
    )
    return report(folder, run(folder, given), expected, "its published output")


def agree(first: Path, others: list[Path]) -> bool:
    size = json.loads((first / "layout.json").read_text())["inputs"][0]["bytes"]
    samples = np.random.default_rng(0).integers(-128, 128, (SAMPLES, size), np.int8)
    expected = run(first, samples)
    distinct = len(np.unique(expected, axis=0))
    print(f"{first.name}: gives {distinct} different outputs for {SAMPLES} samples")
    verdicts = [report(folder, run(folder, samples), expected, first.name) for folder in others]
    return distinct > 1 and all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    root: Path = parser.parse_args().folder
    published = sorted(file.parent for file in root.glob("*/input0.bin"))
    alike = sorted(root.glob("agree-*"))
    if not published or len(alike) < 2:
        parser.error(f"{root} lacks a folder with an input0.bin, or two named agree-*")
    verdicts = [*map(is_exact, published), agree(alike[0], alike[1:])]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
