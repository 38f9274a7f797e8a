"""Sort, reduceByKey, groupByKey and join over ten times the executor's memory, on local[2].

Each job runs with 256m and with ample memory, in turn, and its answer is checked against one
that is computed without a shuffle. The table gives medians.

The data's size is the raw bytes of its records: 8 for the key, and the rest of the width for an
incompressible value. A join's two sides count together. As Python objects, the records are
larger. Memory is the summed PSS of the executor's processes, sampled twenty times a second.
"""

import argparse
import contextlib
import functools
import itertools
import random
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

import psutil

from minispark import RDD, SparkConf, SparkContext
from minispark.scheduler.commands import TaskFinished

MIB = 1 << 20
MEMORY_MIB = 256
KEY_BYTES = 8
POOL_BYTES = 4 * MIB
# A prime above any count of keys, so that multiplying by it shuffles them.
SCRAMBLER = 2_654_435_761
SAMPLE_INTERVAL_S = 0.05


class Data(NamedTuple):
    """Numbered records. Those whose numbers are equal modulo `keys` have the same key."""

    records: int
    width: int
    partitions: int

    def pairs(self, keys: int, numbers: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        length = self.width - KEY_BYTES
        pool = random.Random(0).randbytes(POOL_BYTES + length)
        for number in numbers:
            mixed = number * SCRAMBLER
            start = mixed % POOL_BYTES
            yield mixed % keys, pool[start : start + length]

    def rdd(self, sc: SparkContext, keys: int, start: int, end: int) -> RDD:
        numbers = sc.range(start, end, numSlices=self.partitions)
        return numbers.mapPartitions(functools.partial(self.pairs, keys))

    def groups(self, sc: SparkContext, per_key: int) -> RDD:
        """Each key with its values, made directly."""
        keys = self.records // per_key

        def make(firsts: Iterable[int]) -> Iterator[tuple[int, list[bytes]]]:
            pairs = self.pairs(keys, (n for i in firsts for n in range(i, self.records, keys)))
            for group in zip(*[pairs] * per_key, strict=True):
                yield group[0][0], [value for _, value in group]

        return sc.range(keys, numSlices=self.partitions).mapPartitions(make)


def digest(pairs: RDD) -> int:
    return pairs.map(lambda pair: crc32(pair[1], pair[0])).sum()


def digest_of_groups(groups: RDD) -> int:
    return groups.map(lambda group: crc32(b"".join(group[1]), group[0])).sum()


def sort(sc: SparkContext, data: Data) -> int | None:
    def summarize(pairs: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, int, int]]:
        first, last, total = None, -1, 0
        for key, value in pairs:
            if key <= last:
                raise ValueError("the keys are out of order")
            first, last, total = key if first is None else first, key, total + crc32(value, key)
        if first is not None:
            yield first, last, total

    parts = data.rdd(sc, data.records, 0, data.records).sortByKey().mapPartitions(summarize)
    found = parts.collect()
    ordered = all(left[1] < right[0] for left, right in itertools.pairwise(found))
    return sum(total for _, _, total in found) if ordered else None


def reduce_by_key(sc: SparkContext, data: Data) -> int:
    return digest(data.rdd(sc, data.records // 2, 0, data.records).reduceByKey(max))


def group_by_key(sc: SparkContext, data: Data) -> int:
    return digest_of_groups(data.rdd(sc, data.records // 4, 0, data.records).groupByKey())


def join(sc: SparkContext, data: Data) -> int:
    half = data.records // 2
    left, right = data.rdd(sc, half, 0, half), data.rdd(sc, half, half, data.records)
    return digest_of_groups(left.join(right, data.partitions))


Job = Callable[[SparkContext, Data], Any]

# Each job, and how to get its answer without a shuffle.
JOBS: dict[str, tuple[Job, Job]] = {
    "sort": (sort, lambda sc, data: digest(data.rdd(sc, data.records, 0, data.records))),
    "reduceByKey": (reduce_by_key, lambda sc, data: digest(data.groups(sc, 2).mapValues(max))),
    "groupByKey": (group_by_key, lambda sc, data: digest_of_groups(data.groups(sc, 4))),
    "join": (join, lambda sc, data: digest_of_groups(data.groups(sc, 2))),
}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    idle_bytes: float
    peak_bytes: float
    spilled_bytes: float


class Sampler(threading.Thread):
    """Watches every process that this one has started."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.done = threading.Event()
        self.cpu_by_pid: dict[int, float] = {}
        self.idle_bytes = self.peak_bytes = self.sample()
        self.idle_cpu_seconds = sum(self.cpu_by_pid.values())

    def sample(self) -> int:
        total = 0
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                self.cpu_by_pid[process.pid] = sum(process.cpu_times()[:2])
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)  # Only Linux has PSS.
        return total

    def run(self) -> None:
        while not self.done.wait(SAMPLE_INTERVAL_S):
            self.peak_bytes = max(self.peak_bytes, self.sample())


def context(memory: str) -> SparkContext:
    # A task that was stopped for its size must fail the benchmark, not be tried again.
    conf = SparkConf().setMaster("local[2]").set("spark.task.maxFailures", "1")
    return SparkContext(conf=conf.set("spark.executor.memory", memory))


def measure(job: Job, data: Data, memory: str, expected: int) -> Run:
    spilled = []

    def note_spills(news: object) -> None:
        if isinstance(news, TaskFinished):
            spilled.append(getattr(news.outcome, "spilled_bytes", 0))

    with context(memory) as sc:
        sc.range(2, numSlices=2).foreach(lambda _: time.sleep(0.1))  # Starts both slots.
        sc._session.driver.observers.append(note_spills)
        sampler = Sampler()
        sampler.start()
        started = time.perf_counter()
        answer = job(sc, data)
        seconds = time.perf_counter() - started
        sampler.done.set()
        sampler.join()
    if answer != expected:
        sys.exit(f"{job.__name__} with {memory} gave {answer}, not {expected}")
    cpu_seconds = sum(sampler.cpu_by_pid.values()) - sampler.idle_cpu_seconds
    return Run(seconds, cpu_seconds, sampler.idle_bytes, sampler.peak_bytes, sum(spilled))


def medians(runs: Iterable[Run]) -> Run:
    return Run(*map(statistics.median, zip(*runs, strict=True)))


def compare(name: str, data: Data, ample_memory: str, repeats: int) -> list[str]:
    """One row of the table."""
    job, reference = JOBS[name]
    with context(ample_memory) as sc:
        expected = reference(sc, data)
    runs = [
        [measure(job, data, memory, expected) for memory in (f"{MEMORY_MIB}m", ample_memory)]
        for _ in range(repeats)
    ]
    tight, ample = map(medians, zip(*runs, strict=True))
    if ample.spilled_bytes:
        sys.exit(f"{name} spilled with {ample_memory}: raise --ample")
    return [
        name,
        f"{data.width} B",
        f"{tight.seconds:.1f} s",
        f"{ample.seconds:.1f} s",
        f"{tight.seconds / ample.seconds:.2f}",
        f"{tight.cpu_seconds / ample.cpu_seconds:.2f}",
        f"{tight.spilled_bytes / MIB:.0f} MiB",
        f"{tight.idle_bytes / MIB:.0f} MiB",
        f"{tight.peak_bytes / MIB:.0f} MiB",
        f"{(tight.peak_bytes - tight.idle_bytes) / (MEMORY_MIB * MIB):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--widths", nargs="+", type=int, default=[100, 1000], help="record bytes")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the data's size")
    parser.add_argument("--partitions", type=int, default=8)
    parser.add_argument("--ample", default="12g", help="the executor memory to compare with")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if min(options.widths) <= KEY_BYTES:
        parser.error(f"a record must be wider than its key, which has {KEY_BYTES} bytes")
    size = int(10 * MEMORY_MIB * MIB * options.scale)
    print(f"{size / MIB:.0f} MiB of records in {options.partitions} partitions, on local[2].\n")
    print(
        f"| Job | Record | With {MEMORY_MIB}m | With {options.ample} | Time ratio | CPU ratio "
        f"| Spilled | Idle | Peak | (Peak - idle) / {MEMORY_MIB}m |"
    )
    print("|---" * 10 + "|")
    for width, name in itertools.product(options.widths, options.jobs):
        data = Data(size // width // 4 * 4, width, options.partitions)
        print("|", " | ".join(compare(name, data, options.ample, options.repeats)), "|", flush=True)


if __name__ == "__main__":
    main()
