"""The master's page, its JSON and its metrics."""

import time
from collections.abc import Callable

from aiohttp import web

from ...actors.cluster_state import ApplicationState, ClusterState
from ...actors.driver_messages import ENDED, DriverStatus
from ...actors.log_files import fetch_log
from ...configs.settings import redact_text
from ...configs.units import MIB
from ...errors import ClusterError
from ...rpc.credential import Credential
from ...rpc.places import Address
from . import prometheus, spark_api, spark_json
from .rendering import page
from .spark_json import Json
from .views import Site, as_json, found

_LOG_TAIL_BYTES = 100 << 10


def master_site(snapshot: Callable[[], ClusterState], credential: Credential) -> Site:
    """A log is asked only of a worker that the master names, and only by an id that it knows."""

    def log_page(
        cluster: ClusterState,
        subject: str,
        worker: Address | None,
        owner: str,
        executor: str | None,
    ) -> web.Response:
        log, problem = "", "" if worker else "No worker has started it."
        try:
            if worker:
                tail = fetch_log(worker, credential, owner, executor, _LOG_TAIL_BYTES)
                log = redact_text(tail.decode(errors="replace"))
        except ClusterError as error:
            problem = str(error)
        return page("master_log.html", cluster=cluster, subject=subject, log=log, problem=problem)

    def driver_log(request: web.Request) -> web.Response:
        cluster = snapshot()
        driver = found({it.id: it for it in cluster.drivers}, request.match_info["id"], "driver")
        return log_page(cluster, driver.id, driver.worker_address, driver.id, None)

    def executor_log(request: web.Request) -> web.Response:
        cluster, asked = snapshot(), request.match_info
        app = found({it.id: it for it in cluster.applications}, asked["app"], "application")
        executor = found({it.id: it for it in app.executors}, asked["id"], "running executor")
        subject = f"executor {executor.id} of {app.name}"
        return log_page(cluster, subject, executor.worker_address, app.id, executor.id)

    def applications() -> dict[str, Json]:
        now = time.time()
        return {
            app.id: spark_json.application(app.id, app.name, "", app.started_at, app.ended_at, now)
            for app in sorted(snapshot().applications, key=lambda app: -app.started_at)
        }

    def metrics(_: web.Request) -> web.Response:
        return prometheus.of_cluster(snapshot())

    return {
        "/": lambda _: page("master.html", cluster=snapshot(), now=time.time()),
        "/drivers/{id}/log": driver_log,
        "/applications/{app}/executors/{id}/log": executor_log,
        "/json": lambda _: as_json(_cluster_json(snapshot())),
        "/api/v1/version": spark_api.version,
        "/api/v1/applications": lambda request: as_json(
            spark_api.chosen_applications(request, list(applications().values()))
        ),
        "/api/v1/applications/{app}": lambda request: as_json(
            found(applications(), request.match_info["app"], "application")
        ),
        "/metrics": metrics,
        "/metrics/master/prometheus": metrics,
    }


def _cluster_json(cluster: ClusterState) -> Json:
    """What Spark's master has at `/json`, where memory is in MiB."""
    workers: list[Json] = [
        {
            "id": worker.id,
            "host": worker.address.host,
            "port": worker.address.port,
            "cores": worker.cores,
            "coresused": worker.cores_used,
            "coresfree": worker.cores - worker.cores_used,
            "memory": worker.memory // MIB,
            "memoryused": worker.memory_used // MIB,
            "memoryfree": (worker.memory - worker.memory_used) // MIB,
            "state": "DECOMMISSIONED" if worker.draining else "ALIVE",
        }
        for worker in cluster.workers
    ]
    alive = [worker for worker in workers if worker["state"] == "ALIVE"]
    totals = ("cores", "coresused", "memory", "memoryused")
    apps, drivers = cluster.applications, cluster.drivers
    return {
        "url": f"spark://{cluster.address}",
        "workers": workers,
        "aliveworkers": len(alive),
        **{name: sum(worker[name] for worker in alive) for name in totals},
        "activeapps": [_application_json(app) for app in apps if app.state != "FINISHED"],
        "completedapps": [_application_json(app) for app in apps if app.state == "FINISHED"],
        "activedrivers": [_driver_json(each) for each in drivers if each.state not in ENDED],
        "completeddrivers": [_driver_json(each) for each in drivers if each.state in ENDED],
        "status": "ALIVE",
    }


def _application_json(app: ApplicationState) -> Json:
    return {
        "id": app.id,
        "starttime": round(app.started_at * 1000),
        "name": app.name,
        "cores": sum(executor.cores for executor in app.executors),
        "state": app.state,
        "duration": round(((app.ended_at or time.time()) - app.started_at) * 1000),
    }


def _driver_json(driver: DriverStatus) -> Json:
    return {
        "id": driver.id,
        "starttime": str(round(driver.submitted_at * 1000)),
        "state": driver.state,
        "cores": driver.cores,
        "memory": (driver.memory or 0) // MIB,
        "worker": driver.worker or "None",
    }
