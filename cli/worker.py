"""`minispark-worker`."""

import argparse
import os
import tempfile

from ..actors.logs import daemon_log
from ..actors.master_link import wait_for_credential
from ..actors.placement import MAX_WORKER_CORES
from ..actors.worker import Shutdown, Worker, WorkerOptions
from ..configs.machine import usable_cores, usable_memory
from ..configs.table import EXECUTOR_MEMORY
from ..configs.units import comma_list, duration, integer
from ..deploy.master_url import parse_master
from ..errors import ClusterError, PySparkValueError
from ..rpc.credential import credential_path, load_credential
from ..rpc.places import Address
from .daemon import (
    checked,
    credential_from_parent,
    daemon_parser,
    on_stop_request,
    report_ready,
    run_daemon,
)


def main() -> None:
    """Run a worker until it is told to stop."""
    parser = daemon_parser("worker", "Offer this machine's cores and memory to a master.")
    parser.add_argument("master", metavar="spark://HOST:PORT")
    parser.add_argument(
        "--cores", "-c", type=checked(integer(1, MAX_WORKER_CORES)), help="default: all"
    )
    parser.add_argument(
        "--memory",
        "-m",
        type=checked(EXECUTOR_MEMORY.parse),
        help="such as 4g (default: two thirds of all)",
    )
    parser.add_argument(
        "--host", help="address to listen on (default: the one that reaches the master)"
    )
    parser.add_argument(
        "--port", type=checked(integer(0, 65535)), default=0, help="default: a free one"
    )
    parser.add_argument(
        "--work-dir",
        "-d",
        type=comma_list,
        default=[],
        metavar="DIRS",
        help="where scratch folders go",
    )
    parser.add_argument(
        "--log-dir",
        type=os.path.abspath,
        metavar="DIR",
        help="keep the logs of executors and drivers here, where they outlast the worker",
    )
    parser.add_argument(
        "--grace",
        type=checked(duration()),
        default=30.0,
        metavar="TIME",
        help="how long running tasks may go on after SIGTERM (default: %(default)gs)",
    )
    run_daemon("worker", _serve(parser.parse_args()))


def _check_folder(option: str, folder: str) -> None:
    """Fail now, not at each application's start."""
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ClusterError(f"Cannot write in {folder} ({option}): {error.strerror}.") from None


async def _serve(options: argparse.Namespace) -> None:
    master = parse_master(options.master)
    if not isinstance(master, Address):
        raise PySparkValueError(f"A worker joins spark://host:port, not {options.master}.")
    for folder in options.work_dir:
        _check_folder("--work-dir", folder)
    if options.log_dir:
        _check_folder("--log-dir", options.log_dir)
    log = daemon_log("worker")
    if options.supervised:
        credential = credential_from_parent()
    else:
        path = credential_path(options.credential)
        if not os.path.exists(path):
            log.warning("waiting for the master", master=str(master), reason=f"there is no {path}")
            await wait_for_credential(path, master)
        credential = load_credential(path)
    worker = Worker(
        WorkerOptions(
            master,
            credential,
            options.cores or usable_cores(),
            options.memory or usable_memory(),
            options.host,
            options.port,
            tuple(options.work_dir),
            options.log_dir,
            hosts_drivers=True,
        ),
        log,
    )
    on_stop_request(
        options.supervised, lambda grace: worker.tell(Shutdown(options.grace if grace else 0))
    )

    async def report() -> None:
        report_ready(await worker.registered)

    if options.supervised:
        worker.spawn(report())
    await worker.stopped


if __name__ == "__main__":
    main()
