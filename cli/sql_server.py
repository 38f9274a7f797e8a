"""`minispark-sql-server`: Spark SQL for PostgreSQL's drivers."""

import argparse
import os
import signal
import sys

from ..configs import sql_table, table
from ..configs.machine import usable_cores
from ..configs.units import duration, integer
from ..errors import PySparkException
from .daemon import checked
from .submit import job_parser, prepare_driver, restart_if_needed, settings_of

_FOLDER = "~/.minispark"
# With no master given, so many queries can each use the whole machine at once.
_LOCAL_QUERIES = 4


def _parser() -> argparse.ArgumentParser:
    description = "Serve Spark SQL over PostgreSQL's protocol."
    parser = job_parser("minispark-sql-server", description, script=False)
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on; TLS unless it is loopback")
    add("--port", type=checked(integer(0, 65535)), default=15432, help="default: %(default)s")
    add(
        "--password-file",
        metavar="FILE",
        default=f"{_FOLDER}/sql-password",
        help="a private file with the password, made if it is missing (default: %(default)s)",
    )
    add("--certificate", metavar="FILE", help="a PEM certificate; clients must then use TLS")
    add("--key", metavar="FILE", help="the certificate's key, if that is in a file of its own")
    add("--max-connections", type=checked(integer(1)), default=100, metavar="N")
    add("--login-timeout", type=checked(duration()), default=10.0, metavar="TIME")
    return parser


def _defaults(given: dict[str, str]) -> dict[str, str]:
    """Settings under which no query takes all the cores."""
    defaults = {table.APP_NAME.name: "minispark-sql-server", table.SCHEDULER_MODE.name: "FAIR"}
    if table.MASTER.name in given:
        return defaults | {sql_table.CORE_SHARE.name: "0.5"}
    return defaults | {
        table.MASTER.name: f"local[{_LOCAL_QUERIES * usable_cores()}]",
        table.DEFAULT_PARALLELISM.name: str(usable_cores()),
        sql_table.CORE_SHARE.name: str(1 / _LOCAL_QUERIES),
    }


def _serve(options: argparse.Namespace) -> None:
    from ..actors.logs import daemon_log
    from ..api.conf import SparkConf
    from ..rpc.handshake import is_loopback
    from ..server.access import Access, generated_certificate, read_password
    from ..server.listener import Server, listen
    from ..sql import SparkSession
    from ..sql.commands import SUBSTITUTE

    password_file = os.path.abspath(os.path.expanduser(options.password_file))
    password, certificate, key = read_password(password_file), options.certificate, options.key
    with listen(options.host, options.port) as listener:
        host, port = listener.getsockname()[:2]
        if not certificate and not is_loopback(host):
            certificate, key = generated_certificate(os.path.expanduser(_FOLDER))
        access = Access(password, certificate, key)
        given = dict(SparkConf().getAll())
        # A driver that quotes a value does not know that `${...}` in it would be replaced.
        settings = _defaults(given) | {SUBSTITUTE: "false"} | given
        with SparkSession.builder.config(map=settings).getOrCreate() as spark:
            log = daemon_log("sql-server")
            server = Server(spark, access, log, options.max_connections, options.login_timeout)
            files = {"password_file": password_file, "certificate": certificate}
            log.info("listening", host=host, port=port, **files)
            server.serve(listener)


def main() -> None:
    """Serve until a signal comes."""
    parser = _parser()
    options = parser.parse_args()
    if options.key and not options.certificate:
        parser.error("--key needs --certificate")
    values = settings_of(parser, options)
    restart_if_needed(parser, values, "minispark.cli.sql_server")
    prepare_driver(values, None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        _serve(options)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (PySparkException, OSError) as error:
        sys.exit(f"minispark-sql-server: {error}")


if __name__ == "__main__":
    main()
