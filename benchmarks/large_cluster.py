"""One real driver, with its UI on, runs a shuffle on a thousand simulated executors.

An executor reports each task as done at once, in a real frame, and what the driver sends it is
encoded and counted. So all that is left out is the sockets. An event is one task's end.
"""

import argparse
import asyncio
import functools
import math
import operator
import resource
import sys
import time
from collections import Counter

from minispark import SparkContext
from minispark.actors.cluster_messages import RegisterHost
from minispark.actors.driver import Driver
from minispark.actors.runtime import Received
from minispark.actors.task_messages import Peer, RegisterExecutor, RunTask, TaskReport
from minispark.rpc.frames import FrameDecoder, frame
from minispark.rpc.places import Address, Host, Parcel
from minispark.scheduler.outcomes import Succeeded

CORES, MEMORY = 4, 8 << 30
OUTCOME = Succeeded(Parcel(b""), 100, 1, traffic=(1000, 100_000, 1000, 100_000, 1000))
sent: Counter[str] = Counter()


class SimulatedPeer:
    """Stands in for a connection."""

    closed = False

    def __init__(self, driver: Driver) -> None:
        self.silent_s = -math.inf
        self._driver = driver
        self._decoder = FrameDecoder()

    def send(self, msg: object) -> None:
        sent[type(msg).__name__] += len(frame(msg))
        if isinstance(msg, RunTask):
            asyncio.get_running_loop().call_soon(self.say, TaskReport(msg.task_id, OUTCOME))

    def send_frame(self, data: bytes) -> None:
        sent["StageCode"] += len(data)

    def say(self, msg: object) -> None:
        (received,) = self._decoder.feed(frame(msg))
        self._driver.tell(Received(self, received))

    def abort(self) -> None:
        self.closed = True


def join(executors: int, driver: Driver) -> None:
    for real in driver.links.hosts:
        driver.scheduler.tasks.exclude(real, until=math.inf)
    for number in range(executors):
        host = Host(f"worker-{number}", Address("127.0.0.1", 1), f"/scratch/{number}")
        SimulatedPeer(driver).say(RegisterHost(host))
        peer = Peer(f"executor-{number}", host.id, host.address)
        SimulatedPeer(driver).say(RegisterExecutor(peer, CORES, MEMORY, MEMORY))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executors", type=int, default=1000)
    parser.add_argument("--partitions", type=int, default=10_000)
    options = parser.parse_args()
    with SparkContext("local[1]") as sc:
        sc.range(1).count()
        sc._session.driver.ask(functools.partial(join, options.executors))
        pairs = sc.range(10**12, numSlices=options.partitions).map(lambda n: (n, 1))
        started, cpu_started = time.perf_counter(), time.process_time()
        pairs.reduceByKey(operator.add).collect()
        sc.statusTracker().getActiveJobsIds()  # The UI's model takes in the last events.
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"Events a second: {2 * options.partitions / seconds:,.0f} ({cpu_seconds:.2f} CPU s)")
    print(f"Peak memory of the driver: {peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")
    for kind, size in sent.most_common(2):
        print(f"Sent as {kind}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
