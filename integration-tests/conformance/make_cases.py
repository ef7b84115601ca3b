"""Writes the conformance cases, for the judge to compile and run. It needs PyTorch 2.9 or later."""

import argparse
import importlib
import pkgutil
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

import families
from case import Case, write_samples

FAMILIES = [module.name for module in pkgutil.iter_modules(families.__path__)]


def selected(wanted: str) -> Iterator[tuple[str, Case]]:
    """The cases that FAMILY or FAMILY/CASE names, with their paths."""
    family, _, name = wanted.partition("/")
    if family not in FAMILIES:
        raise SystemExit(f"{family} is no family of cases. Choose from {', '.join(FAMILIES)}")
    torch.manual_seed(0)
    cases = list(importlib.import_module(f"families.{family}").cases())
    names = [case.name for case in cases]
    if name and name not in names:
        raise SystemExit(f"{family} has no case {name}. Choose from {', '.join(names)}")
    return ((f"{family}/{case.name}", case) for case in cases if name in ("", case.name))


def adopt_archives(source: Path, output: Path) -> None:
    """Makes a case of each archive of one model, with `input.npy` and `expected.npy` there."""
    sample, result = (torch.from_numpy(np.load(source / f"{n}.npy")) for n in ("input", "expected"))
    for archive in sorted(source.glob("*.pt2")):
        folder = output / "releases" / archive.stem
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(archive, folder / "model.pt2")
        write_samples(folder, ["x"], [(sample,)], [(sample,)], [(result,)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder to write to")
    parser.add_argument("cases", nargs="*", help="FAMILY or FAMILY/CASE (default: all)")
    parser.add_argument("--releases", type=Path, help="a folder of archives from other releases")
    args = parser.parse_args()
    torch.set_num_threads(1)  # The order of sums would depend on their number.
    for wanted in args.cases or FAMILIES:
        for path, case in selected(wanted):
            torch.manual_seed(0)
            case.write(args.output / path)
            print(path, flush=True)
    if args.releases:
        adopt_archives(args.releases, args.output)


if __name__ == "__main__":
    main()
