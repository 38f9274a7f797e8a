"""`minispark-submit`: runs a PySpark script, unchanged, as this process or on a worker."""

import argparse
import os
import signal
import sys
import types
from collections.abc import Sequence

from ..configs import table
from ..configs.properties import default_properties, read_properties
from ..configs.settings import Settings, parse_value, redact
from ..configs.units import comma_list
from ..errors import PySparkException
from ..version import __version__

_SETTING_OF_FLAG = {
    "--master": table.MASTER,
    "--name": table.APP_NAME,
    "--py-files": table.PY_FILES,
    "--files": table.FILES,
    "--archives": table.ARCHIVES,
    "--executor-memory": table.EXECUTOR_MEMORY,
    "--executor-cores": table.EXECUTOR_CORES,
    "--total-executor-cores": table.CORES_MAX,
    "--num-executors": table.EXECUTOR_INSTANCES,
    "--driver-cores": table.DRIVER_CORES,
    "--driver-memory": table.DRIVER_MEMORY,
    "--deploy-mode": table.DEPLOY_MODE,
}
# Accepted so that existing command lines work. Their settings have no effect.
_KEY_OF_JVM_FLAG = {
    "--driver-class-path": "spark.driver.extraClassPath",
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-library-path": "spark.driver.extraLibraryPath",
    "--exclude-packages": "spark.jars.excludes",
    "--jars": "spark.jars",
    "--packages": "spark.jars.packages",
    "--repositories": "spark.jars.repositories",
}
_FLAGS_WITHOUT_VALUE = ("--help", "-h", "--version", "--verbose", "-v", "--supervise")
_QUESTIONS = {
    "status": "print the state of a driver in cluster mode",
    "kill": "stop such a driver",
    "logs": "print its output",
}
_RESTARTED = "MINISPARK_RESTARTED"


def job_parser(
    prog: str, description: str, *, script: bool = True, cluster_mode: bool = False
) -> argparse.ArgumentParser:
    """A parser of an application's settings and, with `script`, of a script and its arguments."""
    parser = argparse.ArgumentParser(prog=prog, description=description, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"minispark {__version__}")
    for flag, setting in _SETTING_OF_FLAG.items():
        choices = ["client"] if setting is table.DEPLOY_MODE and not cluster_mode else None
        meaning = setting.meaning.replace("`", "")
        parser.add_argument(flag, dest=setting.name, metavar="VALUE", choices=choices, help=meaning)
    parser.add_argument(
        "--conf", "-c", action="append", default=[], metavar="KEY=VALUE", help="any setting"
    )
    parser.add_argument(
        "--properties-file", metavar="FILE", help="settings in the spark-defaults.conf format"
    )
    for flag, key in _KEY_OF_JVM_FLAG.items():
        parser.add_argument(flag, dest=key, help=argparse.SUPPRESS)
    if not script:
        parser.set_defaults(script=None)
        return parser
    parser.add_argument("script", nargs="?" if cluster_mode else None, help="the job's Python file")
    rest = parser.add_argument(
        "arguments", nargs=argparse.REMAINDER, help="passed on to the script"
    )
    rest.required = False
    return parser


def settings_of(parser: argparse.ArgumentParser, options: argparse.Namespace) -> dict[str, str]:
    """The settings on a command line: flags win over `--conf`, and that over the file."""
    try:
        values = read_properties(options.properties_file) if options.properties_file else {}
    except PySparkException as error:
        parser.error(str(error))
    for pair in options.conf:
        key, equals, value = pair.partition("=")
        if not equals:
            parser.error(f"--conf takes KEY=VALUE, and {key!r} has no value")
        values[key.strip()] = value
    for key in (
        *(setting.name for setting in _SETTING_OF_FLAG.values()),
        *_KEY_OF_JVM_FLAG.values(),
    ):
        if (value := getattr(options, key)) is not None:
            values[key] = value
    try:
        for key in sorted(values.keys() & table.SETTINGS.keys()):
            parse_value(table.SETTINGS[key], values[key])
    except PySparkException as error:
        parser.error(str(error))
    if options.script is not None and not os.path.isfile(options.script):
        parser.error(f"there is no file {options.script}")
    return values


def _split_at_script(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Our words, up to the script's name, and the script's own.

    argparse would drop a `--` from the latter, and take a value such as `-Dx=y` for a flag.
    """
    ours: list[str] = []
    rest = iter(words)
    for word in rest:
        if not word.startswith("-"):
            return [*ours, word], list(rest)
        bare = word.startswith("--") and "=" not in word and word not in _FLAGS_WITHOUT_VALUE
        value = next(rest, None) if bare or word == "-c" else None
        ours.append(word if value is None else f"{word}={value}")
    return ours, []


def _submit_parser() -> argparse.ArgumentParser:
    parser = job_parser("minispark-submit", "Run a PySpark script on minispark.", cluster_mode=True)
    parser.add_argument("--verbose", "-v", action="store_true", help="print the settings given")
    parser.add_argument(
        "--supervise", action="store_true", help=table.SUPERVISE.meaning.replace("`", "")
    )
    questions = parser.add_mutually_exclusive_group()
    for question, meaning in _QUESTIONS.items():
        questions.add_argument(f"--{question}", metavar="ID", help=meaning)
    return parser


def _print_settings(values: dict[str, str]) -> None:
    for key, value in sorted(values.items()):
        print(f"{key}={redact(key, value)}", file=sys.stderr)


def _in_cluster_mode(
    parser: argparse.ArgumentParser, values: dict[str, str], question: str | None, *words: str
) -> int:
    """`words` are the id of a driver that is asked about, or else a script and its arguments."""
    from ..deploy.master_url import parse_master
    from ..rpc.places import Address
    from .cluster_mode import Client

    url = values.get(table.MASTER.name, str(table.MASTER.default)).strip()
    try:
        if not url.startswith("spark://") or not isinstance(master := parse_master(url), Address):
            flag = f"--{question}" if question else "--deploy-mode cluster"
            parser.error(
                f"{flag} needs --master spark://host:port. With {url.partition(':')[0]}, "
                "the driver always runs where it is submitted."
            )
        client = Client(master, Settings(values))
        if question:
            ask = {"status": client.status, "kill": client.kill, "logs": client.logs}[question]
            return ask(words[0])
        return client.submit(words[0], words[1:])
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # Such as `--logs ID | head`.
        os._exit(128 + signal.SIGPIPE)
    except (PySparkException, OSError) as error:
        sys.exit(f"minispark-submit: {error}")


def main() -> None:
    """Run the script that the command line names, or ask about one that a cluster runs."""
    parser = _submit_parser()
    ours, arguments = _split_at_script(sys.argv[1:])
    options = parser.parse_args(ours)
    values = settings_of(parser, options)
    if options.supervise:
        values[table.SUPERVISE.name] = "true"
    question = next((name for name in _QUESTIONS if getattr(options, name) is not None), None)
    if (question is None) == (options.script is None):
        parser.error("give either a script, or one of --status, --kill and --logs")
    try:
        with_defaults = default_properties() | values
    except PySparkException as error:
        parser.error(str(error))
    if question or with_defaults.get(table.DEPLOY_MODE.name, "").strip().lower() == "cluster":
        if options.verbose:
            _print_settings(values)
        words = [getattr(options, question)] if question else [options.script, *arguments]
        sys.exit(_in_cluster_mode(parser, with_defaults, question, *words))
    restart_if_needed(parser, values, "minispark.cli.submit")
    if options.verbose:
        _print_settings(values)
    if options.supervise:
        print("minispark: --supervise acts only with --deploy-mode cluster.", file=sys.stderr)
    run_script(options.script, arguments, values)


def restart_if_needed(parser: argparse.ArgumentParser, values: dict[str, str], module: str) -> None:
    """Run the command again as `module`, if the driver needs another interpreter or hash seed."""
    python = values.get(table.PYTHON.name)
    # As under spark-submit, the driver hashes as its tasks do.
    if not os.environ.pop(_RESTARTED, None) and (python or "PYTHONHASHSEED" not in os.environ):
        environment = {"PYTHONHASHSEED": "0", **os.environ, _RESTARTED: "1"}
        command = [python or sys.executable, "-P", "-m", module, *sys.argv[1:]]
        try:
            os.execvpe(command[0], command, environment)
        except OSError as error:
            parser.error(f"cannot run {command[0]}: {error.strerror}")


def prepare_driver(values: dict[str, str], folder: str | None) -> None:
    """Make `pyspark` an alias, `values` the defaults, and `folder` and `--py-files` importable."""
    # The engine is loaded first, so that no module of the user's can stand in for one of its own.
    from ..api import alias, conf, context  # noqa: F401

    conf.system_properties.update(values)
    alias.install_everywhere()
    shipped = [os.path.abspath(file) for file in comma_list(values.get(table.PY_FILES.name, ""))]
    importable = [os.path.dirname(file) if file.endswith(".py") else file for file in shipped]
    sys.path[: 0 if sys.flags.safe_path else 1] = [*([folder] if folder else []), *importable]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def run_script(script: str, arguments: Sequence[str], values: dict[str, str]) -> None:
    """Run a script as `__main__`, with `pyspark` as an alias and `values` as default settings."""
    from ..api.engine import job_errors

    path = os.path.abspath(script)
    prepare_driver(values, os.path.dirname(os.path.realpath(path)))
    sys.argv = [path, *arguments]
    main_module = sys.modules["__main__"] = types.ModuleType("__main__")
    main_module.__file__ = path
    try:
        with open(path, "rb") as file:
            code = compile(file.read(), path, "exec", dont_inherit=True)
        exec(code, vars(main_module))
    except (Exception, KeyboardInterrupt) as error:
        # The traceback starts in the script, as it would under `python job.py`.
        trace = error.__traceback__ and error.__traceback__.tb_next
        hook = (
            job_errors.print_without_engine_frames
            if sys.excepthook is sys.__excepthook__
            else sys.excepthook
        )
        hook(type(error), error.with_traceback(trace), trace)
        sys.exit(128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1)


if __name__ == "__main__":
    main()
