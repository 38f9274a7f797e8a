"""What faults cost: the time to notice a killed executor, and to lose a worker in PageRank.

There are two workers of two cores, and the application may have two cores in all. So it starts
with one on each worker, and the master replaces the lost one on the survivor. The lost work is
the time that the repeated tasks took in the clean run, spread over the two cores.
"""

import argparse
import queue
import statistics
import time
from collections import Counter

import cloudpickle

from minispark.api import alias
from minispark.scheduler import commands, events
from minispark.testing import ChaosCluster, Fault, StageFinished

CORES = 2
CONF = {"spark.cores.max": str(CORES), "spark.log.level": "ERROR"}
# Stage 0 groups the links, and each of the ten iterations is one more.
HALFWAY = StageFinished(stage=5)


class TaskTimes:
    """How long the first success of each task took, and how often each was launched."""

    def __init__(self) -> None:
        self.seconds: dict[tuple[int, int], float] = {}
        self.launches: Counter[tuple[int, int]] = Counter()
        self._started: dict[int, float] = {}

    def observe(self, news: object) -> None:
        if isinstance(news, commands.LaunchTask):
            self._started[news.task_id] = time.perf_counter()
            self.launches[news.stage, news.partition] += 1
        elif isinstance(news, commands.TaskFinished) and news.accepted:
            took = time.perf_counter() - self._started[news.task_id]
            self.seconds.setdefault((news.stage, news.partition), took)


def seconds_to_notice() -> float:
    with ChaosCluster(conf=CONF) as cluster:
        noticed: queue.SimpleQueue[float] = queue.SimpleQueue()
        driver = cluster.context._session.driver
        driver.observers.append(
            lambda news: isinstance(news, events.ExecutorLost) and noticed.put(time.perf_counter())
        )
        cluster.context.range(100).count()
        executor = cluster.daemons.executor_process(driver.ask(lambda d: min(d.links.executors)))
        killed = time.perf_counter()
        executor.kill()
        return noticed.get(timeout=60) - killed


def run_page_rank(lose_worker: bool) -> tuple[float, int, TaskTimes]:
    import rdd_workloads

    cloudpickle.register_pickle_by_value(rdd_workloads)
    with ChaosCluster(cores=CORES, memory="4g", conf=CONF) as cluster:
        times = TaskTimes()
        cluster.context._session.driver.observers.append(times.observe)
        strike = cluster.inject(Fault.KILL_WORKER, HALFWAY) if lose_worker else None
        started = time.perf_counter()
        answer = rdd_workloads.page_rank(cluster.context)
        if strike and not strike.struck:
            raise SystemExit("the worker was not killed")
        return time.perf_counter() - started, answer, times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    alias.install()
    notices = [seconds_to_notice() for _ in range(3 * repeats)]
    print(
        f"A killed executor is noticed after {statistics.median(notices) * 1000:.0f} ms "
        f"(slowest of {len(notices)}: {max(notices) * 1000:.0f} ms)."
    )
    rows = []
    for _ in range(repeats):
        clean_s, expected, clean = run_page_rank(lose_worker=False)
        faulty_s, answer, faulty = run_page_rank(lose_worker=True)
        if answer != expected:
            raise SystemExit(f"wrong answer: {answer}, not {expected}")
        repeated = [task for task, launches in faulty.launches.items() if launches > 1]
        lost_s = sum(clean.seconds[task] for task in repeated) / CORES
        rows.append((clean_s, faulty_s, lost_s, faulty_s - clean_s - lost_s))
    clean_s, faulty_s, lost_s, beyond_s = map(statistics.median, zip(*rows, strict=True))
    print(
        f"PageRank takes {clean_s:.1f} s, and {faulty_s:.1f} s with a worker lost halfway. "
        f"The lost work is {lost_s:.1f} s; the cost beyond it is {beyond_s:.2f} s."
    )


if __name__ == "__main__":
    main()
