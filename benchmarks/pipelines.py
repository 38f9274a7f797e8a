"""The workloads of pipelines/ beside PySpark on local[2]. Needs what rdd.py needs.

Each turn is a process of its own, timed from a started session to the answer. Memory is the peak
PSS of all minispark's processes, at the full size and at a tenth of it.
"""

import argparse
import contextlib
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from rdd import ENGINES, ENVIRONMENT, HERE

WORKLOADS = {path.stem: path for path in sorted((HERE / "pipelines").glob("*.py"))}
SAMPLE_INTERVAL_S = 0.2


class Turn(NamedTuple):
    seconds: float
    answer: Any
    peak_megabytes: float


def total_pss(driver: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [driver, *driver.children(recursive=True)]:
            total += process.memory_full_info().pss
    return total


def turn(engine: str, workload: Path, folder: str, *, watch_memory: bool = False) -> Turn:
    memory = ["--driver-memory", "8g"] if engine == "PySpark" else []
    command = [*ENGINES[engine], *memory, HERE / "pipeline_turn.py", workload, folder]
    peak = 0
    with tempfile.TemporaryFile("w+") as output:
        driver = psutil.Popen(command, env=ENVIRONMENT, stdout=output, stderr=subprocess.STDOUT)
        while watch_memory and driver.poll() is None:
            peak = max(peak, total_pss(driver))
            time.sleep(SAMPLE_INTERVAL_S)
        failed = driver.wait()
        output.seek(0)
        text = output.read()
    if failed:
        sys.exit(f"{workload.stem} failed on {engine}:\n{text[-3000:]}")
    return Turn(*json.loads(text.rpartition("RESULT ")[2].splitlines()[0]), peak / 1e6)


def compare(name: str, scale: float, repeats: int) -> list[str]:
    """One row of the table."""
    path = WORKLOADS[name]
    prepare = runpy.run_path(str(path))["prepare"]
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder, scale / 10)
        small = turn("minispark", path, folder, watch_memory=True)
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder, scale)
        large = turn("minispark", path, folder, watch_memory=True)
        turns = {engine: [turn(engine, path, folder) for _ in range(repeats)] for engine in ENGINES}
    for engine, own in turns.items():
        if wrong := [each.answer for each in own if each.answer != large.answer]:
            sys.exit(f"{engine} answers {name} with {wrong[0]}, not {large.answer}")
    ours, theirs = (statistics.median(each.seconds for each in own) for own in turns.values())
    times = [f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}"]
    return [name, *times, f"{small.peak_megabytes:.0f} MB", f"{large.peak_megabytes:.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the data's size")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    sys.path.append(str(HERE / "pipelines"))
    print("| Workload | minispark | PySpark | Times faster | Memory at a tenth | At full size |")
    print("|---" * 6 + "|")
    for name in options.workloads:
        print("|", " | ".join(compare(name, options.scale, options.repeats)), "|", flush=True)


if __name__ == "__main__":
    main()
