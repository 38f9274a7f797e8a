"""One run of a job for `minispark-chaos`: the script, on a cluster that a seed sabotages."""

import atexit
import json
import random
import sys
from pathlib import Path

from ..actors.driver_thread import DriverThread
from ..api.context import SparkContext
from ..api.engine.session import Session
from ..configs import table
from ..configs.settings import Settings
from ..deploy.launch import launch_driver
from ..deploy.master_url import LocalCluster, parse_master
from ..testing.cluster import ChaosCluster
from ..testing.faults import Fault
from ..testing.moments import TaskFinished, TaskStarted
from .submit import run_script

_MAX_FAULTS = 3
# So that a frozen process is given up on within the run.
_TIMEOUT_S = 2.0
_BRIEF_S, _PAST_TIMEOUT_S = 0.2, _TIMEOUT_S + 1
# Other faults are over at once, and a killed daemon is replaced at once.
_DURATIONS_S = {
    Fault.FREEZE_SLOT: (_BRIEF_S,),
    Fault.FREEZE_MASTER: (_BRIEF_S,),
    Fault.FILL_DISK: (_BRIEF_S,),
    Fault.FREEZE_EXECUTOR: (_BRIEF_S, _PAST_TIMEOUT_S),
    Fault.FREEZE_WORKER: (_BRIEF_S, _PAST_TIMEOUT_S),
    Fault.DELAY_CONNECTION: (_BRIEF_S, _PAST_TIMEOUT_S),
    Fault.DROP_CONNECTION: (_PAST_TIMEOUT_S,),
}


def arm(cluster: ChaosCluster, seed: int, tasks: int) -> None:
    """Spread a few faults over the tasks that the clean run had."""
    rng = random.Random(seed)
    for _ in range(rng.randint(1, _MAX_FAULTS)):
        fault = rng.choice(list(Fault))
        moment = rng.choice([TaskStarted, TaskFinished])(count=rng.randint(1, max(tasks - 1, 1)))
        cluster.inject(fault, moment, rng.choice(_DURATIONS_S.get(fault, (0,))))


def main() -> None:
    """Run what the JSON file in the first argument describes, and write the report over it."""
    path = Path(sys.argv[1])
    plan = json.loads(path.read_text())
    shape = parse_master(plan["settings"][table.MASTER.name])
    assert isinstance(shape, LocalCluster)
    cluster = ChaosCluster(
        shape.workers,
        shape.cores,
        f"{shape.memory}b",
        seed=plan["seed"] or 0,
        one_fault_at_a_time=True,
    )
    if plan["seed"] is not None:
        arm(cluster, plan["seed"], plan["tasks"])

    def launch(settings: Settings, name: str, setup: tuple[str, ...]) -> DriverThread:
        # Whichever master the script names, it runs here.
        values = {table.NETWORK_TIMEOUT.name: f"{_TIMEOUT_S}s", **settings.values, **cluster.conf}
        driver = launch_driver(Settings(values), name, setup)
        cluster.watch(driver)
        return driver

    def report() -> None:
        if SparkContext._active_spark_context:
            SparkContext._active_spark_context.stop()
        launches = cluster.injector.launches
        facts = {
            "struck": [str(strike) for strike in cluster.injector.strikes if strike.struck],
            "tasks": launches.total(),
            "left": cluster.daemons.close(),
        }
        path.write_text(json.dumps(facts))

    Session.launch = staticmethod(launch)
    atexit.register(report)
    run_script(plan["script"], plan["arguments"], plan["settings"])


if __name__ == "__main__":
    main()
