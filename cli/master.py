"""`minispark-master`."""

import argparse
import asyncio
import os
import socket

from ..actors.cluster_state import ClusterState
from ..actors.logs import daemon_log
from ..actors.master import DEFAULT_PORT, WORKER_TIMEOUT_S, Master
from ..configs.units import duration, integer
from ..rpc.credential import create_credential, credential_path, load_credential
from ..rpc.places import WILDCARD_HOSTS, Address
from .daemon import (
    checked,
    credential_from_parent,
    daemon_parser,
    on_stop_request,
    report_ready,
    run_daemon,
)

_SNAPSHOT_TIMEOUT_S = 5.0


def main() -> None:
    """Run a master until it is told to stop."""
    parser = daemon_parser("master", "Share the cores of workers between applications.")
    parser.add_argument(
        "--host", default="127.0.0.1", help="address to listen on (default: %(default)s)"
    )
    parser.add_argument(
        "--port",
        type=checked(integer(0, 65535)),
        default=DEFAULT_PORT,
        help="0 takes a free one (default: %(default)s)",
    )
    parser.add_argument(
        "--worker-timeout",
        type=checked(duration(at_least_s=2)),
        default=WORKER_TIMEOUT_S,
        metavar="TIME",
        help="silence after which a worker counts as lost (default: %(default)gs)",
    )
    parser.add_argument(
        "--webui-port",
        type=checked(integer(0, 65535)),
        help="serve the master's web page on this port; 0 takes a free one",
    )
    parser.add_argument(
        "--webui-host",
        default="127.0.0.1",
        help="the page's address; any but loopback needs a certificate (default: %(default)s)",
    )
    parser.add_argument(
        "--webui-certificate",
        metavar="FILE",
        help="PEM file with a certificate and its key, to serve the page over HTTPS",
    )
    run_daemon("master", _serve(parser.parse_args()))


async def _serve(options: argparse.Namespace) -> None:
    if options.supervised:
        credential = credential_from_parent()
    else:
        path = credential_path(options.credential)
        if not os.path.exists(path):
            create_credential(path)
        credential = load_credential(path)
    log = daemon_log("master")
    master = Master(credential, log, options.worker_timeout)
    master.accept_drivers()
    on_stop_request(options.supervised, lambda _: master.stop())
    address = await master.start(options.host, options.port)
    name = socket.gethostname() if address.host in WILDCARD_HOSTS else address.host
    log.info("listening", url=f"spark://{Address(name, address.port)}", credential=credential.path)
    if options.webui_port is not None:
        from ..ui.web.master_ui import MasterUi

        ui = MasterUi(
            lambda: _snapshot_from_thread(master),
            credential,
            options.webui_host,
            options.webui_port,
            options.webui_certificate,
        )
        master.stopped.add_done_callback(lambda _: ui.stop())
        log.info("web page", url=ui.url)
    if options.supervised:
        report_ready(address)
    await master.stopped


def _snapshot_from_thread(master: Master) -> ClusterState:
    async def take() -> ClusterState:
        return master.snapshot()

    return asyncio.run_coroutine_threadsafe(take(), master.loop).result(_SNAPSHOT_TIMEOUT_S)


if __name__ == "__main__":
    main()
