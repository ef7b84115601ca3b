#!/usr/bin/env python3
"""Compiles while the machine misbehaves, and tallies the trials in which Tosail keeps its promises.

It needs Linux. The trials with a small disk mount one in a namespace of their own, with unshare.
"""

import argparse
import contextlib
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = "ethos-u55-128"

Files = dict[str, bytes]
Process = subprocess.Popen[str]


class Broken(Exception):
    """A promise that was not kept."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Broken(complaint)


def outputs(folder: Path) -> Files:
    """The reports differ from run to run, since they hold timings."""
    return {
        file.name: b"" if file.stem == "report" else file.read_bytes()
        for file in folder.iterdir()
        if not file.name.startswith(".")
    }


def members(session: Process) -> dict[int, str]:
    """The live processes that a command has led to, with their programs' names."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, fields = stat.read_text().split("(", 1)[1].rsplit(")", 1)
            state, _, _, leader = fields.split()[:4]
            if int(leader) == session.pid and state != "Z":
                found[int(stat.parent.name)] = name
    return found


def wait_until(holds: Callable[[], object], seconds: float, pause: float = 0.01) -> bool:
    end = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > end:
            return False
        time.sleep(pause)
    return True


class Bench:
    """A folder with the outputs of a model of three delegates, which one of one is to replace."""

    def __init__(self, tosail: list[str], home: Path) -> None:
        self.tosail, self.home = tosail, home
        self.out, self.tmp = home / "out", home / "tmp"
        self.tmp.mkdir()
        self.started: list[Process] = []
        for name, model in ("old", "delegates"), ("new", "chain"):
            writer = [
                sys.executable,
                str(ROOT / "integration-tests/benchmarks/scaling.py"),
                model,
                "--sizes=9",
            ]
            subprocess.run([*writer, f"--write={home / name}"], check=True)
            begin = time.monotonic()
            self.succeed(self.start(name, out=home / name / "out"))
        self.seconds = time.monotonic() - begin
        self.old, self.new = outputs(home / "old/out"), outputs(home / "new/out")

    def reset(self) -> None:
        """Brings the old outputs back, and keeps whatever a trial has left besides."""
        self.out.mkdir(exist_ok=True)
        for name in outputs(self.out):
            (self.out / name).unlink()
        shutil.copytree(self.home / "old/out", self.out, dirs_exist_ok=True)

    def start(
        self,
        case: str = "new",
        out: Path | None = None,
        java: str = "",
        shell: str = "",
        cache: Path | None = None,
    ) -> Process:
        """A shell script runs in a mount namespace, where "$@" is the compile."""
        command = [*self.tosail, "compile", str(self.home / case / "model.pt2"), "--quiet"]
        command += [f"--calibration={self.home / case / 'calibration.npz'}", f"--target={TARGET}"]
        command += [f"--output={out or self.out}"]
        env = {**os.environ, "TMPDIR": str(self.tmp), "TOSAIL_JAVA_OPTS": java}
        process = subprocess.Popen(
            ["unshare", "-rm", "sh", "-ec", shell, "sh", *command] if shell else command,
            env=env | {"TOSAIL_CACHE": str(cache)} if cache else env,
            cwd=self.home,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def succeed(self, process: Process) -> None:
        said = process.communicate()[1]
        require(process.returncode == 0, f"status {process.returncode}: {said}")

    def fail(self, process: Process, words: str) -> None:
        said = process.communicate()[1]
        errors = [line for line in said.splitlines() if not line.startswith("on the CPU: sort")]
        clear = len(errors) == 1 and errors[0].startswith("error: ") and words in errors[0]
        require(process.returncode == 1 and clear, f"status {process.returncode}: {said}")
        require(outputs(self.out) == self.old, "the previous outputs have changed")

    def require_one_set(self) -> None:
        require(outputs(self.out) in (self.old, self.new), f"mixed: {sorted(outputs(self.out))}")

    def require_clean(self) -> None:
        wait_until(lambda: not any(map(members, self.started)), seconds=5)
        strays = [name for process in self.started for name in members(process).values()]
        self.started.clear()
        require(not strays, f"stray processes: {strays}")
        left = [*self.tmp.iterdir(), *self.out.glob(".*")]
        require(not left, f"left behind: {left}")

    def require_recovery(self) -> None:
        self.succeed(self.start())
        require(outputs(self.out) == self.new, "the next compile gave other files")
        self.require_clean()

    def send(self, process: Process, program: str, what: signal.Signals) -> None:
        """Signals those of a command's processes whose names begin so."""
        for pid, name in members(process).items():
            if name.startswith(program):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, what)


def at_random(bench: Bench, source: random.Random) -> Process:
    process = bench.start()
    time.sleep(source.uniform(0.05, 1) * bench.seconds)
    return process


def kill_java(bench: Bench, source: random.Random) -> None:
    """SIGKILL to the JVM, at a random moment"""
    process = at_random(bench, source)
    bench.send(process, "java", signal.SIGKILL)
    process.communicate()
    bench.require_one_set()
    bench.require_recovery()


def kill_command(bench: Bench, source: random.Random) -> None:
    """SIGKILL, SIGTERM or SIGHUP to the command, or Ctrl-C, at a random moment"""
    process = at_random(bench, source)
    what = source.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
    (os.killpg if what == signal.SIGINT else os.kill)(process.pid, what)
    said = process.communicate()[1]
    require("\tat " not in said, said)
    bench.require_one_set()
    bench.require_clean()


def kill_writer(bench: Bench, source: random.Random) -> None:
    """SIGKILL to the JVM, once it writes the outputs"""
    process = bench.start()
    wait_until(lambda: "java" in members(process).values(), seconds=60)
    java = next(pid for pid, name in members(process).items() if name == "java")
    if wait_until(lambda: any(bench.out.glob(".*/new/*")), 5 * bench.seconds, pause=0.0001):
        os.kill(java, signal.SIGKILL)
    process.communicate()
    # Between the first rename and the last, there is no program that could have the wrong files.
    if (bench.out / "model.pte").exists():
        bench.require_one_set()
    bench.require_recovery()


def kill_vela(bench: Bench, source: random.Random) -> None:
    """SIGKILL to Vela"""
    process = bench.start()
    while process.poll() is None:
        for program in "vela", "python":
            bench.send(process, program, signal.SIGKILL)
        time.sleep(0.02)
    bench.fail(process, "it was killed")
    bench.require_clean()


def full_output(bench: Bench, source: random.Random) -> None:
    """A full disk under the outputs"""
    script = f"""
        mkdir -p small; mount -t tmpfs -o size=4m none small; cp out/* small
        head -c $(($(df -k --output=avail small | tail -1) - {source.randrange(40)}))k /dev/zero >small/rest
        "$@" || status=$?
        rm small/rest out/*; cp -a small/. out; exit ${{status:-0}}
    """
    bench.fail(bench.start(out=bench.home / "small", shell=script), "No space left on device")
    bench.require_clean()


def full_tmp(bench: Bench, source: random.Random) -> None:
    """A full disk under the temporary files"""
    script = f"""
        mount -t tmpfs -o size={source.randrange(4, 28, 4)}k none tmp
        "$@" || status=$?
        ls tmp >&2; exit ${{status:-0}}
    """
    bench.fail(bench.start(shell=script), "No space left on device")


def read_only(bench: Bench, source: random.Random) -> None:
    """A read-only folder for the outputs, or for the temporary files"""
    folder = source.choice(["out", "tmp"])
    script = f'mount --bind {folder} {folder}; mount -o remount,bind,ro {folder}; exec "$@"'
    bench.fail(bench.start(shell=script), "writable")
    bench.require_clean()


def small_heap(bench: Bench, source: random.Random) -> None:
    """A heap of 3 to 12 MiB"""
    process = bench.start(java=f"-Xmx{source.randint(3, 12)}m")
    if wait_until(lambda: process.poll() is not None, 60 * bench.seconds) and process.poll() == 0:
        require(outputs(bench.out) == bench.new, "the compile gave other files")
    else:
        require(process.poll() is not None, "it hangs")
        bench.fail(process, "heap is too small")
    bench.require_clean()


def at_once(bench: Bench, source: random.Random) -> None:
    """Two compiles at once into one folder"""
    for process in [bench.start("old"), bench.start("new")]:
        bench.succeed(process)
    bench.require_one_set()
    bench.require_clean()


def one_thread(bench: Bench, source: random.Random) -> None:
    """The same bytes on one processor and on eight"""
    for count in 1, 8:
        bench.succeed(bench.start(java=f"-XX:ActiveProcessorCount={count}"))
        require(outputs(bench.out) == bench.new, f"other bytes on {count} processors")


def first_use(bench: Bench, source: random.Random) -> None:
    """SIGKILL to the JVM while pip installs Vela, and then two compiles at once"""
    cache = bench.home / "cache"
    shutil.rmtree(cache, ignore_errors=True)
    process = bench.start(cache=cache)
    require(wait_until(lambda: any(cache.glob("tools/*/bin/activate")), 120), "nothing installs")
    time.sleep(source.uniform(0.2, 1))
    bench.send(process, "java", signal.SIGKILL)
    process.communicate()
    for process in [bench.start(cache=cache) for _ in range(2)]:
        bench.succeed(process)
    require(outputs(bench.out) == bench.new, "the compiles gave other files")
    bench.require_clean()


Trial = Callable[[Bench, random.Random], None]

# How many of each make a round.
TRIALS: dict[Trial, int] = {
    kill_java: 5,
    kill_command: 8,
    kill_writer: 2,
    kill_vela: 1,
    full_output: 2,
    full_tmp: 3,
    read_only: 3,
    small_heap: 6,
    at_once: 2,
    one_thread: 1,
    first_use: 1,
}


def complaints(bench: Bench, trial: Trial, seeds: range) -> Iterator[str]:
    for seed in seeds:
        bench.reset()
        try:
            trial(bench, random.Random(seed))
        except Broken as broken:
            yield f"{trial.__name__}, seed {seed}: {broken}"
            for process in bench.started:
                bench.send(process, "", signal.SIGKILL)
            for folder in bench.tmp, bench.out:
                shutil.rmtree(folder)
                folder.mkdir()


def main() -> None:
    by_name = {trial.__name__: trial for trial in TRIALS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(by_name))
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--tosail", default=str(ROOT / "tosail"), help="the command to try")
    args = parser.parse_args()
    if unknown := set(args.trials) - set(by_name):
        parser.error(f"there is no trial {unknown.pop()}")
    failed = False
    with tempfile.TemporaryDirectory() as home:
        program, *options = shlex.split(args.tosail)
        bench = Bench([os.path.abspath(shutil.which(program) or program), *options], Path(home))
        print("| Trial | Kept its promises |\n|---|---|")
        for trial in [by_name[name] for name in args.trials] or TRIALS:
            count = args.rounds * TRIALS[trial]
            found = list(complaints(bench, trial, range(count)))
            print(f"| {trial.__doc__} | {count - len(found)} of {count} |", flush=True)
            for complaint in found:
                print(complaint, file=sys.stderr)
            failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
