"""`minispark-sql`: runs SQL from the command line, a file, a pipe or a prompt."""

import argparse
import os
import signal
import sys
from pathlib import Path

from ..configs import table
from ..errors import PySparkException
from .submit import job_parser, prepare_driver, restart_if_needed, settings_of


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{key!r} has no value")
    return key, value


def _parser() -> argparse.ArgumentParser:
    parser = job_parser("minispark-sql", "Run Spark SQL on minispark.", script=False)
    source, add = parser.add_mutually_exclusive_group(), parser.add_argument
    source.add_argument("-e", dest="text", metavar="SQL", help="statements to run")
    source.add_argument("-f", dest="file", metavar="FILE", help="a file of statements to run")
    add("-i", dest="first", action="append", default=[], metavar="FILE", help="run this first")
    add("--database", help="the database to start in")
    for flags, name, meaning in (
        (("-d", "--define", "--hivevar"), "variables", "the value of ${KEY} in statements"),
        (("--hiveconf",), "settings", "a setting, such as hive.cli.print.header=true"),
    ):
        add(
            *flags,
            dest=name,
            action="append",
            default=[],
            type=_pair,
            metavar="KEY=VALUE",
            help=meaning,
        )
    add("-S", "--silent", action="store_true", help="print no times and no banner")
    add("-v", "--verbose", action="store_true", help="print each statement before it runs")
    return parser


def _run(options: argparse.Namespace, first: list[str], script: str | None) -> int:
    from ..sql import SparkSession
    from .sql_runner import Runner

    with SparkSession.builder.getOrCreate() as spark:
        # The application has taken the settings that start with `spark.`.
        others = [pair for pair in options.settings if not pair[0].startswith("spark.")]
        for key, value in (*others, *options.variables):
            spark.conf.set(key, value)
        if options.database:
            spark.catalog.setCurrentDatabase(options.database)
        runner = Runner(spark, silent=options.silent, verbose=options.verbose)
        if not all(map(runner.run_script, first)):
            return 1
        if script is None:
            runner.interact()
        return 0 if script is None or runner.run_script(script) else 1


def main() -> None:
    """Run the statements, and end with 1 at the first that fails."""
    parser = _parser()
    options = parser.parse_args()
    values = dict(options.settings) | settings_of(parser, options)
    restart_if_needed(parser, values, "minispark.cli.sql")
    prepare_driver({table.APP_NAME.name: parser.prog} | values, None)
    try:
        first = [Path(path).read_text("utf-8-sig") for path in options.first]
        script = Path(options.file).read_text("utf-8-sig") if options.file else options.text
        if script is None and not sys.stdin.isatty():
            script = sys.stdin.buffer.read().decode("utf-8-sig")
        sys.exit(_run(options, first, script))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # Such as under `head`. Python would flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (PySparkException, OSError, UnicodeDecodeError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
