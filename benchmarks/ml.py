"""The workloads of ml/ beside PySpark on local[2], with the quality that each engine reaches.

A workload has `prepare(folder, scale)`, which writes its input, and `run(spark, folder)`, which
returns a figure of quality, or a dict of them. Each turn is a process of its own, timed from a
started session to that figure. Needs what rdd.py needs.
"""

import argparse
import runpy
import statistics
import sys
import tempfile
from typing import Any

from pipelines import turn

from minispark.api import alias
from rdd import ENGINES, HERE

WORKLOADS = {path.stem: path for path in sorted((HERE / "ml").glob("*.py"))}


def described(quality: Any) -> str:
    if isinstance(quality, dict):
        return ", ".join(f"{name} {described(figure)}" for name, figure in quality.items())
    return f"{quality:.6g}" if isinstance(quality, float) else str(quality)


def compare(name: str, engines: list[str], scale: float, repeats: int) -> list[str]:
    """One row of the table."""
    path = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as folder:
        runpy.run_path(str(path))["prepare"](folder, scale)
        rounds = [[turn(engine, path, folder) for engine in engines] for _ in range(repeats)]
    seconds = [statistics.median(each.seconds for each in own) for own in zip(*rounds, strict=True)]
    ratios = [f"{theirs / seconds[0]:.1f}" for theirs in seconds[1:]]
    qualities = [described(each.answer) for each in rounds[0]]
    return [name, *(f"{each:.1f} s" for each in seconds), *ratios, *qualities]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="the share of the full input")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave PySpark out")
    options = parser.parse_args()
    sys.path.append(str(HERE / "ml"))
    alias.install()  # Only for `prepare`, in this process, whose files import `pyspark`.
    engines = ["minispark"] if options.alone else list(ENGINES)
    ratio = [] if options.alone else ["Times faster"]
    titles = ["Workload", *engines, *ratio, *(f"Quality of {engine}" for engine in engines)]
    print("|", " | ".join(titles), "|")
    print("|---" * len(titles) + "|")
    for name in options.workloads:
        row = compare(name, engines, options.scale, options.repeats)
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
