"""Runs the scripts and the prompt of `minispark-sql`."""

import sys
import time

from ..catalyst import statements
from ..catalyst.execution.executions import run_as
from ..catalyst.parser.scripts import split_script, statements_of
from ..configs.settings import redact_text
from ..errors import PySparkException
from ..sql import DataFrame, SparkSession, commands
from ..sql.warehouse.showing import function_names
from .prompt import banner, edit_lines
from .sql_output import lines_of

_TABLE_ROWS = 1000
_HEADER = "hive.cli.print.header"
# Their one value is many lines, which a table would put on one.
_PROSE = statements.Explain | statements.ShowCreateTable
_LEAVING = ("exit", "quit")


def _note(text: str) -> None:
    sys.stdout.flush()
    print(text, file=sys.stderr)


class Runner:
    """Rows go to standard output, and all else to standard error."""

    def __init__(self, spark: SparkSession, *, silent: bool, verbose: bool) -> None:
        self._spark = spark
        self._silent = silent
        self._verbose = verbose
        self._completions: list[str] = []

    def run_script(self, script: str) -> bool:
        """Whether all its statements ran. None runs after one that fails."""
        for text, start in statements_of(script):
            if text.strip().lower() in _LEAVING:
                sys.exit(0)
            try:
                self._run(text)
            except PySparkException as error:
                line = script.count("\n", 0, start) + 1
                _note(f"In the statement at line {line}: {error}" if line > 1 else str(error))
                return False
        return True

    def _run(self, text: str) -> None:
        if self._verbose:
            _note(redact_text(text))
        started, fetched = time.monotonic(), ""
        statement = commands.parse(self._spark, text)
        plan = run_as(text, lambda: commands.run(self._spark, statement, {}))
        frame = DataFrame(self._spark, plan)
        if frame.columns and sys.stdout.isatty() and not isinstance(statement, _PROSE):
            frame.show(_TABLE_ROWS, truncate=False)
        elif frame.columns:
            if self._spark.conf.get(_HEADER, "false") == "true":
                print(*frame.columns, sep="\t")
            count = 0
            for lines in lines_of(frame, statement):
                sys.stdout.write("\n".join([*lines, ""]))
                count += len(lines)
            fetched = f", Fetched {count} row(s)"
        sys.stdout.flush()
        if not self._silent:
            _note(f"Time taken: {time.monotonic() - started:.3f} seconds{fetched}")

    def interact(self) -> None:
        """Read statements until the input ends. An error or Ctrl-C drops only those at hand."""
        edit_lines("sql", self._complete)
        if not self._silent:
            _note(banner(self._spark.sparkContext, "End a statement with `;`. Ctrl-C cancels it."))
        pending = ""
        while True:
            prompt = f"spark-sql ({self._spark.catalog.currentDatabase()})> "
            try:
                pending += input("> ".rjust(len(prompt)) if pending else prompt) + "\n"
                if split_script(pending)[1] is None or pending.strip().lower() in _LEAVING:
                    script, pending = pending, ""
                    self.run_script(script)
            except KeyboardInterrupt:
                pending = ""
                _note("\nCancelled.")
            except EOFError:
                print()
                return

    def _complete(self, start: str, index: int) -> str | None:
        if index == 0:
            catalog = self._spark.catalog
            names = {each.name for each in catalog.listTables()}
            names |= {each.name for each in catalog.listDatabases()}
            names |= function_names(self._spark._warehouse(), system=True, user=True)
            self._completions = sorted(name for name in names if name.startswith(start.lower()))
        return self._completions[index] if index < len(self._completions) else None
