"""Helpers for the tests of storage."""

import contextlib
import random
from pathlib import Path

from support import wait_for

from minispark import SparkConf, SparkContext
from minispark.scheduler.commands import TaskFinished

TINY = {"spark.python.worker.memory": "1m"}
# A task that outgrows the executor fails its job at once.
STRICT = {"spark.executor.memory": "128m", "spark.task.maxFailures": "1"}
MIB = 1 << 20


def context(settings=None):
    return SparkContext(conf=SparkConf().setMaster("local[2]").setAll((settings or {}).items()))


@contextlib.contextmanager
def outcomes(sc):
    """The list of how each task in the block has ended."""
    seen = []

    def note(news):
        if isinstance(news, TaskFinished):
            seen.append(news.outcome)

    observers = sc._session.driver.observers
    observers.append(note)
    yield seen
    sc._session.driver.ask(lambda _: observers.remove(note))


def spilled_bytes(seen):
    return sum(getattr(outcome, "spilled_bytes", 0) for outcome in seen)


def noise(seed, length):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(length)


def files(folder, pattern):
    """The files under a folder that match, while others may come and go."""
    while True:
        with contextlib.suppress(FileNotFoundError):
            return sorted(path for path in Path(folder).rglob(pattern) if path.is_file())


def scratch(sc):
    """The scratch folder of the first worker."""
    links = wait_for(lambda: sc._session.driver.ask(lambda d: list(d.links.hosts.values())))
    return links[0].host.folder
