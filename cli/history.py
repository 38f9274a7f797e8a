"""`minispark-history`."""

import argparse
import signal
import sys

from ..configs.units import integer
from ..errors import PySparkException
from ..ui.event_log import DEFAULT_FOLDER, EventLogError, list_logs
from ..ui.log_writer import log_folder
from ..ui.web.listener import Listener
from .daemon import checked

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def main() -> None:
    """Serve the event logs of a folder until told to stop."""
    options = _parser().parse_args()
    from ..ui.web.history_site import history_site

    # Before any thread starts, so that only the wait below gets them.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        list_logs(options.folder)
        site = history_site(log_folder(options.folder), options.retained)
        ui = Listener(lambda: site, options.host, options.port, certificate=options.certificate)
    except (EventLogError, PySparkException, OSError) as error:
        sys.exit(f"minispark-history: {error}")
    print(ui.url, flush=True)
    signal.sigwait(_STOP_SIGNALS)
    ui.stop()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minispark-history",
        description="Show applications from their event logs, at the link that is printed.",
    )
    parser.add_argument(
        "folder",
        nargs="?",
        default=DEFAULT_FOLDER,
        help="the applications' spark.eventLog.dir (default: %(default)s)",
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="address to listen on; any but loopback needs --certificate (default: %(default)s)",
    )
    parser.add_argument(
        "--port",
        type=checked(integer(0, 65535)),
        default=18080,
        help="0 takes a free one (default: %(default)s)",
    )
    parser.add_argument(
        "--certificate", metavar="FILE", help="PEM file with a certificate and its key, for HTTPS"
    )
    parser.add_argument(
        "--retained",
        type=checked(integer(1)),
        default=4,
        metavar="N",
        help="applications to keep in memory (default: %(default)s)",
    )
    return parser


if __name__ == "__main__":
    main()
