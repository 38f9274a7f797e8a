"""RDD speed on local[2], beside PySpark, Dask and a plain loop on the same cores.

The engines take turns, every answer is compared, and medians are printed as Markdown.
Needs the `bench` dependency group, Java and Linux. Run nothing else meanwhile.
With --ui it compares minispark with and without its UI and event log, and needs no other engine.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
COMMANDS = Path(sys.executable).parent
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{COMMANDS}:{os.environ['PATH']}",
    "SPARK_LOCAL_IP": "127.0.0.1",
}
ENGINES = {
    "minispark": [COMMANDS / "minispark-submit"],
    "PySpark": [COMMANDS / "spark-submit", "--conf", "spark.ui.enabled=false"],
}
REFERENCES = [sys.executable, HERE / "rdd_references.py"]
TITLES = {
    "start": "Whole process: start, one small job, exit",
    "small_jobs": "100 one-task jobs",
    "small_tasks": "1,000 empty tasks",
    "word_count": "Word count",
    "sort": "Sort",
    "join": "Join",
    "page_rank": "PageRank",
}
DATA_WORKLOADS = ("word_count", "sort", "join", "page_rank")


class Timings:
    """Seconds by workload and engine. Every engine must give the same answer."""

    def __init__(self) -> None:
        self.seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._answers: dict[str, int] = {}

    def add(self, workload: str, engine: str, seconds: float, answer: int) -> None:
        if self._answers.setdefault(workload, answer) != answer:
            sys.exit(f"{engine} answers {workload} with {answer}, not {self._answers[workload]}")
        self.seconds[workload][engine].append(seconds)

    def add_process(self, engine: str, command: list[object]) -> None:
        started = time.perf_counter()
        answer = int(last_line(command))
        self.add("start", engine, time.perf_counter() - started, answer)

    def add_report(self, engine: str, command: list[object]) -> None:
        for workload, result in json.loads(last_line(command)).items():
            self.add(workload, engine, result["seconds"], result["answer"])

    def medians(self, workload: str) -> dict[str, float]:
        return {engine: statistics.median(runs) for engine, runs in self.seconds[workload].items()}


def last_line(command: list[object]) -> str:
    run = subprocess.run(list(map(str, command)), env=ENVIRONMENT, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{command[0]} failed:\n{run.stdout[-2000:]}{run.stderr[-2000:]}")
    return run.stdout.splitlines()[-1]


def idle_megabytes(engine: str) -> float:
    """The PSS of all the processes of a context that has run one job."""
    command = [*ENGINES[engine], HERE / "small_job.py", "idle"]
    with psutil.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as driver:
        next(line for line in driver.stdout if line.strip().isdigit())
        processes = [driver, *driver.children(recursive=True)]
        size = sum(process.memory_full_info().pss for process in processes)
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
    return size / 1e6


def print_table(timings: Timings) -> None:
    print("| On `local[2]` | minispark | PySpark | Times faster | Other reference |")
    print("|---|---|---|---|---|")
    ratios = {}
    for workload, title in TITLES.items():
        medians = timings.medians(workload)
        ours, theirs = medians.pop("minispark"), medians.pop("PySpark")
        ratios[workload] = theirs / ours
        others = ", ".join(f"{engine} {seconds:.2f} s" for engine, seconds in medians.items())
        print(f"| {title} | {ours:.2f} s | {theirs:.1f} s | {ratios[workload]:.1f} | {others} |")
    mean = statistics.geometric_mean(ratios[workload] for workload in DATA_WORKLOADS)
    print(f"| Geometric mean of the last four | | | {mean:.2f} | |")


def compare_ui(repeats: int) -> None:
    """The same jobs with the UI and the event log off and on. Each goes first in turn."""
    timings = Timings()
    with tempfile.TemporaryDirectory() as data:
        for repeat in range(repeats):
            for switch in ("false", "true")[:: -1 if repeat % 2 else 1]:
                submit: list[object] = [
                    *ENGINES["minispark"],
                    *("--conf", f"spark.ui.enabled={switch}"),
                    *("--conf", f"spark.eventLog.enabled={switch}"),
                    *("--conf", f"spark.eventLog.dir={data}/events"),
                ]
                timings.add_report(switch, [*submit, HERE / "rdd_workloads.py", "local[2]", data])
                timings.add_process(switch, [*submit, HERE / "small_job.py"])
    print("| On `local[2]` | UI and event log off | On | Change |")
    print("|---|---|---|---|")
    for workload, title in TITLES.items():
        medians = timings.medians(workload)
        off, on = medians["false"], medians["true"]
        print(f"| {title} | {off:.3f} s | {on:.3f} s | {on / off - 1:+.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--ui", action="store_true", help="measure the UI and the event log")
    arguments = parser.parse_args()
    repeats = arguments.repeats
    if arguments.ui:
        compare_ui(repeats)
        return
    timings = Timings()
    per_task = []
    with tempfile.TemporaryDirectory() as data:
        for _ in range(repeats):
            for engine, submit in ENGINES.items():
                timings.add_report(engine, [*submit, HERE / "rdd_workloads.py", "local[2]", data])
                timings.add_process(engine, [*submit, HERE / "small_job.py"])
            timings.add_process("Dask", [*REFERENCES, "dask-start"])
            timings.add_report("Dask", [*REFERENCES, "dask"])
            timings.add_report("plain loop", [*REFERENCES, "loop", data])
            per_task.append(json.loads(last_line([*ENGINES["minispark"], HERE / "many_tasks.py"])))
    print_table(timings)
    few, many = (statistics.median(column) * 1e6 for column in zip(*per_task, strict=True))
    print(f"\nAn empty task costs {few:.0f} us among 1,000, and {many:.0f} us among 100,000.")
    sizes = ", ".join(f"{engine} {idle_megabytes(engine):.0f} MB" for engine in ENGINES)
    print(f"An idle context, all processes (PSS): {sizes}.")


if __name__ == "__main__":
    main()
