"""`minispark-shell`: Python with `spark` and `sc` ready."""

import code
import importlib.util
import os
import runpy
import signal
import sys
import types
from typing import Any

from ..configs import table
from ..errors import PySparkException
from .submit import job_parser, prepare_driver, restart_if_needed, settings_of


def _short(error: BaseException) -> str:
    """At a prompt, the frames of minispark's own errors say nothing that their text does not."""
    name = type(error).__name__
    return f"{name}: {error}" if str(error) else name


class _Console(code.InteractiveConsole):
    def showtraceback(self) -> None:
        error = sys.exception()
        if isinstance(error, PySparkException | KeyboardInterrupt):
            sys.last_value, sys.last_traceback = error, error.__traceback__
            self.write(f"{_short(error)}\n")
        else:
            super().showtraceback()


def _standard_prompt(main_module: types.ModuleType) -> None:
    import rlcompleter

    from .prompt import edit_lines

    names = vars(main_module)
    edit_lines("shell", rlcompleter.Completer(names).complete)
    if startup := os.environ.get("PYTHONSTARTUP"):
        names.update(runpy.run_path(startup, names, "__main__"))
    _Console(names).interact(banner="", exitmsg="")


def _ipython_prompt(main_module: types.ModuleType) -> None:
    # By name, so that type checking needs no IPython.
    application = importlib.import_module("IPython.terminal.ipapp").TerminalIPythonApp.instance()
    application.user_ns = vars(main_module)
    application.initialize(["--no-banner"])

    def show(_: object, kind: object, error: BaseException, *trace: Any, **more: Any) -> None:
        print(_short(error), file=sys.stderr)

    application.shell.set_custom_exc((PySparkException, KeyboardInterrupt), show)
    application.start()


def _run_piped(main_module: types.ModuleType) -> None:
    """As `python` does with a pipe: a whole script, which ends at its first error."""
    from ..api.engine.job_errors import print_without_engine_frames

    try:
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec"), vars(main_module))
    except (Exception, KeyboardInterrupt) as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        print_without_engine_frames(type(error), error, trace)
        sys.exit(128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1)


def main() -> None:
    """Start a session, and then a prompt."""
    parser = job_parser("minispark-shell", "A Python prompt with `spark` and `sc`.", script=False)
    parser.add_argument("--no-ipython", action="store_true", help="use Python's own prompt")
    options = parser.parse_args()
    values = settings_of(parser, options)
    restart_if_needed(parser, values, "minispark.cli.shell")
    prepare_driver({table.APP_NAME.name: parser.prog} | values, os.getcwd())
    from ..sql import SparkSession
    from .prompt import banner

    try:
        spark = SparkSession.builder.getOrCreate()
    except PySparkException as error:
        sys.exit(f"{parser.prog}: {error}")
    # What is defined in `__main__` is sent to tasks by value.
    main_module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main_module).update(spark=spark, sc=spark.sparkContext, sql=spark.sql)
    if not sys.stdin.isatty():
        _run_piped(main_module)
        return
    print(banner(spark.sparkContext, "`spark` and `sc` are ready. Ctrl-C cancels a job."))
    if options.no_ipython or importlib.util.find_spec("IPython") is None:
        _standard_prompt(main_module)
    else:
        _ipython_prompt(main_module)


if __name__ == "__main__":
    main()
