"""Ways to steer and to watch the tasks of real jobs."""

import os
from pathlib import Path

from support import wait_for

from minispark import TaskContext


class Gate:
    """Tasks wait at it until some process opens it."""

    def __init__(self, path):
        self.path = Path(path)

    def open(self):
        self.path.touch()

    def wait(self):
        wait_for(self.path.exists, timeout_s=100)


def attempt():
    return TaskContext.get().attemptNumber()


def executor_process():
    """In a task: the executor is the parent of the process that forks slots."""
    import psutil

    return psutil.Process(os.getppid()).parent()


def watch(sc, kind):
    """A list that grows with each of the scheduler's events or commands of a kind."""
    seen = []
    sc._session.driver.observers.append(lambda news: isinstance(news, kind) and seen.append(news))
    return seen


def executors(sc):
    return sc._session.driver.ask(lambda driver: list(driver.scheduler.tasks.executors))
