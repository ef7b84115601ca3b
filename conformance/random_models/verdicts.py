"""What the judge's figure for a random model means."""

import json
import subprocess
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from case import Sample
from random_models.models import listing_of
from random_models.yardstick import in_plain_int8

LEAST_DB = {"int8": 20, "a16w8": 20, "float": 60}
EXACT_DB = 99.0
MARGIN_DB = 3
"""For the roundings that plain int8 is spared."""


class Verdict(IntEnum):
    """From best to worst. A model gets that of its worst output."""

    HOLDS = 0
    WARNED = 1
    INHERENT = 2
    SILENT = 3
    FAILED = 4


@dataclass(frozen=True)
class Trial:
    """One model, after the judge has compiled and run it."""

    seed: int
    precision: str
    case: Path
    compiled: Path
    figures: dict[str, Any]

    def verdict(self, tosail: str) -> tuple[Verdict, str]:
        """With its reason."""
        if "error" in self.figures:
            return Verdict.FAILED, self.figures["error"]
        judged = self.figures["sqnr"]
        if judged >= LEAST_DB[self.precision]:
            return Verdict.HOLDS, f"{judged} dB"
        if self.precision == "float":
            return Verdict.WARNED if any(self._warned()) else Verdict.SILENT, f"{judged} dB"
        return self._of_worst_output(tosail, judged)

    def _of_worst_output(self, tosail: str, judged: float) -> tuple[Verdict, str]:
        """The judge tells of the worst alone, and a warning about that excuses no other."""
        listing, test = listing_of(self.seed), _arrays(self.case / "test.npz")
        expected = [test.pop(f"expected{i}") for i in range(len(listing.outputs))]
        ours = list(map(_decibels, self._outputs(tosail), expected))
        if abs(min(ours) - judged) > 1:
            return Verdict.FAILED, f"the judge finds {judged} dB, and tosail run {min(ours)} dB"
        calibration = _samples(_arrays(self.case / "calibration.npz"))
        grids = in_plain_int8(listing, calibration, _samples(test))
        found = []
        for i, warned in enumerate(self._warned()):
            if ours[i] < LEAST_DB[self.precision]:
                plain = min(_decibels(outputs[i], expected[i]) for outputs in grids)
                unwarned = Verdict.INHERENT if plain <= ours[i] + MARGIN_DB else Verdict.SILENT
                reason = f"{listing.outputs[i]} has {ours[i]} dB, and {plain} dB in plain int8"
                found.append((Verdict.WARNED if warned else unwarned, reason))
        return max(found, default=(Verdict.SILENT, f"{judged} dB"))

    def _warned(self) -> list[bool]:
        """For each output, whether a warning names it."""
        report = json.loads((self.compiled / "report.json").read_text())
        named = {told["subject"] for told in report["diagnostics"] if told["severity"] == "warning"}
        return [output["name"] in named for output in report["outputs"]]

    def _outputs(self, tosail: str) -> list[Tensor]:
        file = self.compiled / "outputs.npz"
        files: list[str | Path] = ["--input", self.case / "test.npz", "--output", file]
        command = [tosail, "run", self.compiled / "model.pte", *files]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return list(_arrays(file).values())


def _arrays(file: Path) -> dict[str, Tensor]:
    with np.load(file) as arrays:
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _samples(columns: dict[str, Tensor]) -> list[Sample]:
    return list(zip(*columns.values(), strict=True))


def _decibels(result: Tensor, expected: Tensor) -> float:
    """The judge's measure: signal to noise, or for integers and booleans the share that differ."""
    if expected.is_floating_point():
        signal = expected.double().square().sum().clamp(min=1e-30)
        noise = (result.double() - expected).square().sum() / signal
    else:
        noise = (result != expected).double().mean()
    return round(float((-10 * noise.log10()).nan_to_num(-EXACT_DB).clamp(max=EXACT_DB)), 1)
