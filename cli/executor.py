"""What an executor's pod, or its task on Ray, runs. Users do not start it."""

import argparse
import math
import os
import sys

from ..actors.worker import Shutdown
from ..deploy.launcher import Ticket
from ..deploy.lone_host import LoneHost
from ..errors import ClusterError, ProtocolError
from ..rpc.frames import read_one
from ..rpc.handshake import VERSIONS
from .daemon import on_stop_request, run_daemon


def main() -> None:
    """Run one executor. If it does not come up, say why and exit with code 1."""
    parser = argparse.ArgumentParser(prog="minispark-executor", description=__doc__)
    parser.add_argument("executor", help="its id")
    parser.add_argument(
        "--ticket",
        metavar="FILE",
        help="default: standard input, whose end then stops the executor",
    )
    parser.add_argument("--echo-log", action="store_true", help="print what its tasks print")
    run_daemon("executor", _serve(parser.parse_args()))


async def _serve(options: argparse.Namespace) -> None:
    host = LoneHost(_read_ticket(options.ticket), options.executor, echo_log=options.echo_log)
    # The cluster has a grace period of its own, and kills when that is over.
    on_stop_request(
        options.ticket is None, lambda grace: host.tell(Shutdown(math.inf if grace else 0))
    )
    if failure := await host.serve():
        raise ClusterError(failure)


def _read_ticket(path: str | None) -> Ticket:
    try:
        ticket = read_one(os.open(path, os.O_RDONLY) if path else sys.stdin.fileno())
    except ProtocolError:
        ticket = None
    if not isinstance(ticket, Ticket):
        raise ClusterError(f"this is {VERSIONS}, which cannot read the driver's ticket")
    return ticket


if __name__ == "__main__":
    main()
