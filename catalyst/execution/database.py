"""This process's DuckDB: one database, set up so that it does only what a statement says."""

import functools
import inspect
import itertools
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
from duckdb import _seam
from duckdb.func import FunctionNullHandling, PythonUDFType

from ...actors.task_env import TaskEnv
from ..codegen.values import duck_type, quote
from ..errors import ConditionError, Origin
from ..expressions import Kernel
from .runtime_errors import translate

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
    # Tasks name a folder of their own. The default is the working folder.
    "temp_directory": "",
}
_SETUP = "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"
# To Spark, a geometry in a Parquet file is bytes.
_SETUP += "; SET GLOBAL enable_geoparquet_conversion = false"
_PER_CONNECTION = "SET max_expression_depth = 100000"
# DuckDB keeps a few hundred bytes for each Arrow input until its database is closed.
_STATEMENTS_PER_DATABASE = 500
_KERNEL_NAME = re.compile(r"'(?:[^']|'')*'|kernel\d+_")

_lock = threading.Lock()
_registered: dict[Kernel, str] = {}
_options: dict[str, object] = {}
_numbers = itertools.count()
_task_connections: list[duckdb.DuckDBPyConnection] = []
_statements = 0


@functools.cache
def _database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config=_CONFIG)
    database.execute(_SETUP)
    return database


def connect() -> duckdb.DuckDBPyConnection:
    """A new connection. Each open result needs one of its own."""
    with _lock:
        connection = _database().cursor()
    connection.execute(_PER_CONNECTION)
    return connection


def connect_for_task(env: TaskEnv) -> duckdb.DuckDBPyConnection:
    """A connection that is closed when a task ends, at the latest."""
    _task_connections.append(connection := connect())
    env.on_close(functools.partial(_release, connection))
    return connection


def _release(connection: duckdb.DuckDBPyConnection) -> None:
    global _statements
    connection.close()
    with _lock:
        _task_connections.remove(connection)
        _statements += 1
        if _statements >= _STATEMENTS_PER_DATABASE and not _task_connections:
            _database().close()
            _database.cache_clear()
            _registered.clear()
            _options.clear()
            _statements = 0


def configure(**values: object) -> None:
    """Set options of the whole database, unless they have those values already."""
    with _lock:
        for name, value in values.items():
            if _options.get(name) != value:
                _database().execute(f"SET GLOBAL {name} = {quote(str(value))}")
                _options[name] = value


def with_kernels(sql: str, kernels: Mapping[Kernel, str]) -> str:
    """Register a statement's kernels, and return its text with the names that they have here."""
    if not kernels:
        return sql
    names = {own: _register(kernel) for kernel, own in kernels.items()}
    return _KERNEL_NAME.sub(lambda found: names.get(found[0], found[0]), sql)


def _register(kernel: Kernel) -> str:
    with _lock:
        if kernel not in _registered:
            name = f"minispark_{next(_numbers)}"
            _database().create_function(
                name,
                _as_function(kernel),
                [_database().sqltype(duck_type(kind)) for kind in kernel.takes],
                _database().sqltype(duck_type(kernel.returns)),
                type=PythonUDFType.ARROW,
                null_handling=FunctionNullHandling.SPECIAL,
            )
            _registered[kernel] = name
        return _registered[kernel]


def _as_function(kernel: Kernel) -> Any:
    def run(*arrays: Any) -> Any:
        return _run_kernel(kernel, arrays)

    # DuckDB counts the parameters.
    kind = inspect.Parameter.POSITIONAL_ONLY
    parameters = [inspect.Parameter(f"array{n}", kind) for n in range(len(kernel.takes))]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run


def _run_kernel(kernel: Kernel, arrays: Sequence[Any]) -> Any:
    try:
        return kernel.function(*kernel.constants, *arrays)
    except ConditionError as error:
        # DuckDB keeps only the text, so it takes the form of a guard's.
        raise ValueError(f"@@[{error.condition}] {error.message}@@") from None


def read(connection: duckdb.DuckDBPyConnection, sql: str, batch_rows: int) -> Any:
    """A statement's result, as a reader of Arrow batches.

    The public `sql(...).to_arrow_reader()` ends in this call, but first parses and binds the
    statement once more, and reads each Parquet footer again. So we allow few versions of DuckDB.
    """
    return _seam.submit(connection, sql, None, "stream", batch_rows).arrow_reader()


def fetch_all(sql: str, kernels: Mapping[Kernel, str], origins: Sequence[Origin | None]) -> Any:
    """The whole result of a small statement, as an Arrow table."""
    with connect() as connection:
        try:
            return connection.sql(with_kernels(sql, kernels)).to_arrow_table()
        except duckdb.Error as error:
            raise translate(str(error), origins) or error from None
