"""What the results of a random model mean."""

import json
import subprocess
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

GOOD_DB = {"int8": 20, "a16w8": 20, "float": 60}
USELESS_DB = 10
GOOD_AGREEMENT = 0.9
USELESS_AGREEMENT = 0.5
MOST_OVERSTATED_DB = 6
ENOUGH_DB = 45
"""Beyond this, a figure tells of a few values that happen to be exact."""
EXACT_DB = 99.0


class Verdict(IntEnum):
    """From best to worst. A model gets that of its worst output."""

    HOLDS = 0
    REFUSED = 1
    OVERSTATED = 2
    POOR = 3
    MISLEADING = 4
    WRONG = 5
    FAILED = 6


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
        if error := self.figures.get("error"):
            return Verdict.REFUSED if "would be useless" in error else Verdict.FAILED, error
        file = self.compiled / "outputs.npz"
        files: list[str | Path] = ["--input", self.case / "test.npz", "--output", file]
        command = [tosail, "run", self.compiled / "model.pte", *files]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        outputs = read_outputs(self.case, self.compiled)
        ours, judged = min(output.decibels() for output in outputs), self.figures["sqnr"]
        if abs(min(ours, ENOUGH_DB) - min(judged, ENOUGH_DB)) > 1:
            return Verdict.FAILED, f"the judge finds {judged} dB, and tosail run {ours} dB"
        return max(output.verdict(self.precision) for output in outputs)


@dataclass(frozen=True)
class Output:
    """An output's values on the test data, and what the compile's report says of it."""

    result: Tensor
    expected: Tensor
    parts: Tensor
    told: dict[str, Any]
    warned: bool

    def decibels(self) -> float:
        """The judge's measure, of the worst part."""
        each = (self.parts == number for number in self.parts.unique())
        return min(_decibels(self.result[part], self.expected[part]) for part in each)

    def verdict(self, precision: str) -> tuple[Verdict, str]:
        if self.expected.is_floating_point():
            found, told = self.decibels(), self.told["sqnr"] or EXACT_DB
            good, useless = found >= GOOD_DB[precision], found < USELESS_DB
            overstated = min(told, ENOUGH_DB) - found > MOST_OVERSTATED_DB
            unit = " dB"
        else:
            found, told = _share(self.result == self.expected), self.told["agreement"]
            good, useless = found >= GOOD_AGREEMENT, found < USELESS_AGREEMENT
            overstated = not good and 1 - found > 4 * (1 - told)
            unit = " equal"
        reason = f"{self.told['name']} has {found:.3g}{unit}, and the summary says {told:.3g}"
        if (useless and not self._ranks_alike()) or (
            precision == "float" and not (good or self.warned)
        ):
            return Verdict.WRONG, reason
        if good:
            return Verdict.OVERSTATED if overstated else Verdict.HOLDS, reason
        return Verdict.MISLEADING if overstated else Verdict.POOR, reason

    def _ranks_alike(self) -> bool:
        """Whether it holds scores whose top class varies, and mostly agrees."""
        tops = self.expected.double().argmax(-1)
        agreement = _share(tops == self.result.double().argmax(-1))
        return self.expected.dim() > 1 and len(tops.unique()) > 1 and agreement >= GOOD_AGREEMENT


def read_outputs(case: Path, compiled: Path) -> list[Output]:
    report = json.loads((compiled / "report.json").read_text())
    named = {told["subject"] for told in report["diagnostics"] if told["severity"] == "warning"}
    test, results = _arrays(case / "test.npz"), _arrays(compiled / "outputs.npz").values()
    parts = _arrays(case / "parts.npz") if (case / "parts.npz").exists() else {}
    return [
        Output(
            result,
            test[f"expected{i}"],
            parts.get(f"output{i}", torch.zeros(result.shape)),
            told,
            told["name"] in named,
        )
        for i, (result, told) in enumerate(zip(results, report["accuracy"]["outputs"], strict=True))
    ]


def _arrays(file: Path) -> dict[str, Tensor]:
    with np.load(file) as arrays:
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _share(condition: Tensor) -> float:
    return float(condition.double().mean())


def _decibels(result: Tensor, expected: Tensor) -> float:
    """Signal to noise, or for integers and booleans the share that differ."""
    if expected.is_floating_point():
        signal = expected.double().square().sum().clamp(min=1e-30)
        noise = (result.double() - expected).square().sum() / signal
    else:
        noise = (result != expected).double().mean()
    return round(float((-10 * noise.log10()).nan_to_num(-EXACT_DB).clamp(max=EXACT_DB)), 1)
