"""Puts random models through the judge. A crash, or a wrong or misleading result, fails."""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import torch

from random_models.models import case_of
from random_models.verdicts import Trial, Verdict

TARGETS = (("ethos-u55-128", "int8"), ("ethos-u85-256", "int8"), ("tosa-1.0+fp", "float"))
"""The seeds take turns."""


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def written(seed: int, output: Path) -> Path:
    folder = output / "cases" / str(seed)
    if not (folder / "model.txt").exists():
        case = case_of(seed)
        case.write(folder)
        (folder / "model.txt").write_text(f"{case.model}\n")
    return folder


def judged(
    seeds: list[int], target: str, precision: str, args: argparse.Namespace
) -> Iterator[Trial]:
    cases = [written(seed, args.output) for seed in seeds]
    compiled, figures = args.output / "compiled", args.output / "figures.json"
    figures.unlink(missing_ok=True)
    flags = ["--target", target, "--precision", precision, "--keep", compiled, "--json", figures]
    flags += ["--tosail", args.tosail, "--jobs", str(args.jobs)]
    subprocess.run([args.judge, *cases, *flags], stdout=subprocess.DEVNULL, check=False)
    for seed, case, row in zip(seeds, cases, json.loads(figures.read_text()), strict=True):
        folder = compiled / row["case"] / f"{target}_{precision}"
        yield Trial(seed, precision, case, folder, row["result"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for cases and programs")
    parser.add_argument("seeds", nargs="+", type=seed_range, help="N or FIRST-LAST")
    parser.add_argument("--only", nargs=2, metavar=("TARGET", "PRECISION"), help="for all seeds")
    parser.add_argument("--judge", default="judge", help="the judge's command")
    parser.add_argument("--tosail", default="./tosail", help="the command under test")
    parser.add_argument("--jobs", type=int, default=2, help="models to judge at once")
    args = parser.parse_args()
    if not shutil.which(args.judge):
        parser.error(f"{args.judge} is no command. Name the judge with --judge")
    torch.set_num_threads(1)  # The order of sums would depend on their number.
    seeds = sorted({seed for some in args.seeds for seed in some})
    tallies: dict[str, Counter[Verdict]] = {}
    targets = [args.only] if args.only else TARGETS
    for turn, (target, precision) in enumerate(targets):
        if share := [seed for seed in seeds if seed % len(targets) == turn]:
            tally = tallies[target] = Counter()
            for trial in judged(share, target, precision, args):
                verdict, reason = trial.verdict(args.tosail)
                tally[verdict] += 1
                cpu = f"; on the CPU: {', '.join(on)}" if (on := trial.figures.get("cpu")) else ""
                if verdict != Verdict.HOLDS or cpu:
                    print(
                        f"{trial.seed} {target} {verdict.name.lower()}: {reason}{cpu}", flush=True
                    )
    for target, tally in tallies.items():
        print(f"{target}: {', '.join(f'{tally[v]} {v.name.lower()}' for v in Verdict)}")
    return int(any(max(tally) >= Verdict.MISLEADING for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
