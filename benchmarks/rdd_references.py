"""The RDD workloads without Spark: Dask for the small jobs, a plain loop on one core for the rest.

Usage: rdd_references.py dask-start | dask | loop FOLDER. Prints what rdd_workloads.py prints.
"""

import json
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any


def dask_client() -> Any:
    from distributed import Client

    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def bag(items: Any, partitions: int) -> Any:
    import dask.bag

    return dask.bag.from_sequence(items, npartitions=partitions)


def word_count(path: Path) -> int:
    counts: dict[str, int] = {}
    with path.open() as lines:
        for line in lines:
            for word in line.split():
                counts[word] = counts.get(word, 0) + 1
    return sum(len(word) * count for word, count in counts.items())


def sort() -> int:
    records = []
    for rng in map(random.Random, range(8)):
        records += [(rng.randbytes(10), rng.randbytes(90)) for _ in range(250_000)]
    records.sort(key=lambda record: record[0])
    keys = [key for key, _ in records]
    return len(keys) if keys == sorted(keys) else 0


def join() -> int:
    squares = {x: x * x for x in range(2_000_000)}
    successors = ((x, x + 1) for x in range(2_000_000))
    return sum(squares[key] + value for key, value in successors if key in squares)


def page_rank() -> int:
    links = defaultdict(list)
    for rng in map(random.Random, range(4)):
        for _ in range(250_000):
            links[rng.randrange(100_000)].append(rng.randrange(100_000))
    ranks = dict.fromkeys(links, 1.0)
    for _ in range(10):
        received: dict[int, float] = defaultdict(float)
        for page, rank in ranks.items():
            for target in (targets := links.get(page, ())):
                received[target] += rank / len(targets)
        ranks = {page: 0.15 + 0.85 * total for page, total in received.items()}
    return round(sum(ranks.values()))


def report(workloads: dict[str, Callable[[], int]]) -> None:
    results = {}
    for name, workload in workloads.items():
        started = time.perf_counter()
        answer = workload()
        results[name] = {"seconds": time.perf_counter() - started, "answer": answer}
    print(json.dumps(results))


def main(mode: str, folder: str = "") -> None:
    if mode == "loop":
        words = Path(folder, "words.txt")
        report(
            {
                "word_count": lambda: word_count(words),
                "sort": sort,
                "join": join,
                "page_rank": page_rank,
            }
        )
        return
    with dask_client():
        first = bag(range(1000), 2).map(lambda x: x * x).sum().compute()
        if mode == "dask-start":
            print(first)
            return
        report(
            {
                "small_jobs": lambda: sum(bag([i], 1).count().compute() for i in range(100)),
                "small_tasks": lambda: bag(range(1000), 1000).map(lambda x: x + 1).sum().compute(),
            }
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
