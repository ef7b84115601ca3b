"""Checks that the simulator catches Vela's faults, and damage to a program.

Each `.tosa` file under FOLDER goes through Vela as it stands, and through `tosail run`. On at least one NPU, that must report a
fault or differ from Arm's TOSA reference model. A program that Tosail compiled must agree with it, and must be
caught once a bit is flipped in a weight, a scale or an address.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(sys.executable).parent
TARGETS = ("ethos-u55-128", "ethos-u85-256")
PORT = re.compile(r"^ +(input|output) (\S+): (\w+)\[(.*)\]$", re.MULTILINE)
SET_INPUT_BASE = (0x4000).to_bytes(4, "little")
BLOCK_HEADER_BYTES = 32

Codes = NDArray[np.integer[Any]]


def call(*command: object, folder: Path = ROOT) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def simulate(program: Path, inputs: Path) -> Codes | str:
    """The first output, or the fault that the simulator reports."""
    outputs = program.with_name("outputs.npz")
    try:
        call(ROOT / "tosail", "run", program, "--input", inputs, "--output", outputs)
    except subprocess.CalledProcessError as failure:
        if not re.search(r"(operation|the copy of \w+) \d+ ", failure.stderr):
            raise
        return str(failure.stderr).strip()
    with np.load(outputs) as arrays:
        result: Codes = arrays["output0"].ravel()
    return result


def symptom(actual: Codes | str, expected: Codes) -> str | None:
    if isinstance(actual, str):
        return actual
    wrong = np.count_nonzero(actual != expected)
    return f"{wrong} of {expected.size} elements differ" if wrong else None


def reference(tosa: Path, scratch: Path) -> Codes:
    """Writes random inputs to `inputs.npz`, and gives the reference model's output for them."""
    listing = call(ROOT / "tosail", "inspect", tosa)
    random = np.random.default_rng(0)
    inputs: dict[str, Codes] = {}
    for side, name, dtype, dims in PORT.findall(listing):
        if side == "output":
            output = name
            continue
        # A shift's distance must lie between 0 and 31.
        is_distance = re.search(rf"SHIFT\(\S+, {re.escape(name)}\b", listing)
        low, high = (1, 5) if is_distance else (-128, 128)
        inputs[name] = random.integers(low, high, json.loads(f"[{dims}]")).astype(dtype)
        np.save(scratch / f"input{len(inputs)}.npy", inputs[name])
    np.savez(scratch / "inputs.npz", *(value[None] for value in inputs.values()))
    description = {
        "tosa_file": "graph.tosa",
        "ifm_name": list(inputs),
        "ifm_file": [f"input{i + 1}.npy" for i in range(len(inputs))],
        "ofm_name": [output],
        "ofm_file": ["expected.npy"],
    }
    (scratch / "graph.tosa").write_bytes(tosa.read_bytes())
    (scratch / "test.json").write_text(json.dumps(description))
    call(TOOLS / "tosa_reference_model", "--test_desc", scratch / "test.json")
    expected: Codes = np.load(scratch / "expected.npy").ravel()
    return expected


def is_caught(tosa: Path, scratch: Path) -> bool:
    expected = reference(tosa, scratch)
    for target in TARGETS:
        flags = [f"--accelerator-config={target}", "--output-format=tflite", "--output-dir=."]
        call(TOOLS / "vela", *flags, "graph.tosa", folder=scratch)
        found = symptom(simulate(scratch / "graph_vela.tflite", scratch / "inputs.npz"), expected)
        if found:
            print(f"{tosa.name} on {target}: {found}")
            return True
    print(f"{tosa.name}: equals the reference model")
    return False


def sound_graph_passes(example: Path, scratch: Path) -> bool:
    """Vela gives an input the shape of a reshape after it, so this graph begins without one."""
    flags: list[object] = ["--calibration", example / "calibration.npz", "--output", scratch]
    flags += ["--target", TARGETS[0], "--input-layout", "channels-last"]
    call(ROOT / "tosail", "compile", example / "model.pt2", *flags)
    return not is_caught(scratch / "model.0.tosa", scratch)


def only_damage_is_caught(scratch: Path) -> bool:
    example, program = ROOT / "examples" / "cnn", scratch / "model.pte"
    samples = example / "calibration.npz"
    flags = ["--calibration", samples, "--target", TARGETS[1], "--output", scratch]
    call(ROOT / "tosail", "compile", example / "model.pt2", *flags)
    right, expected = program.read_bytes(), simulate(program, samples)
    if isinstance(expected, str):
        sys.exit(expected)
    # The constants begin with the first layer's scales, ten bytes for each channel, and its weights.
    constants = right.index(b"weight_data") + BLOCK_HEADER_BYTES
    places = {
        "a scale": constants + 7,
        "a weight": constants + 200,
        "an address": right.index(SET_INPUT_BASE, right.index(b"COP1")) + len(SET_INPUT_BASE),
    }
    verdicts = [sound_graph_passes(example, scratch / "sound")]
    for what, at in places.items():
        program.write_bytes(right[:at] + bytes([right[at] ^ 32]) + right[at + 1 :])
        found = symptom(simulate(program, samples), expected)
        print(f"a flipped bit in {what}: {found or 'NOT CAUGHT'}")
        verdicts.append(found is not None)
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    files = sorted(parser.parse_args().folder.resolve().glob("*.tosa"))
    if not files:
        parser.error("the folder has no .tosa file")
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = [is_caught(tosa, Path(scratch)) for tosa in files]
        verdicts.append(only_damage_is_caught(Path(scratch)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
