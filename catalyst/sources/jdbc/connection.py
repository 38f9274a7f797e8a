"""One ADBC connection, whose errors name the database and never its password."""

import contextlib
import importlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from ....configs.settings import redact
from ....errors import PySparkImportError, SparkException

# The classes of SQLSTATE for lost connections, deadlocks, shortages and shutdowns.
_PASSING = ("08", "40", "53", "57P")


class DatabaseError(SparkException):
    """The database has refused something, or cannot be reached."""

    # Whether another attempt would fail in the same way.
    is_final = False


class Connection:
    """Each statement is committed at once, unless `BEGIN` came before it."""

    def __init__(self, driver: str, uri: str, label: str, secrets: Sequence[str] = ()) -> None:
        self._label = label
        self._secrets = secrets
        try:
            module = importlib.import_module(f"adbc_driver_{driver}")
            self._adbc = importlib.import_module("adbc_driver_manager")
        except ImportError:
            raise PySparkImportError(
                f"{label} needs minispark's `{driver}` extra: pip install adbc-driver-{driver}"
            ) from None
        with self._explaining(), contextlib.ExitStack() as opened:
            database = opened.enter_context(module.connect(uri))
            self._connection = opened.enter_context(self._adbc.AdbcConnection(database))
            self._opened = opened.pop_all()

    def close(self) -> None:
        """End the connection. The database undoes what has not been committed."""
        self._opened.close()

    def execute(self, sql: str) -> None:
        """Run a statement that gives no rows."""
        # It can wait long for a lock, and Python handles no signal on a thread that is in C.
        with self._statement() as statement, ThreadPoolExecutor(1) as pool:
            statement.set_sql_query(sql)
            try:
                pool.submit(statement.execute_update).result()
            except (KeyboardInterrupt, SystemExit):
                with contextlib.suppress(self._adbc.NotSupportedError):
                    statement.cancel()
                raise

    def batches(self, sql: str, **options: str) -> Iterator[Any]:
        """The rows of a query, as they arrive. `options` are the driver's."""
        with self._reader(sql, options) as reader:
            yield from reader

    def rows(self, sql: str, **options: str) -> list[tuple[Any, ...]]:
        """All the rows of a small query."""
        table = self.table(sql, **options)
        return list(zip(*[column.to_pylist() for column in table.columns], strict=True))

    def table(self, sql: str, **options: str) -> Any:
        """All the rows of a small statement, as an Arrow table."""
        with self._reader(sql, options) as reader:
            return reader.read_all()

    def load(self, name: str, table: Any) -> None:
        """Add Arrow rows to a temporary table, which is made if it is not there."""
        with self._statement() as statement:
            statement.set_options(
                **{
                    "adbc.ingest.target_table": name,
                    "adbc.ingest.temporary": "true",
                    "adbc.ingest.mode": "adbc.ingest.mode.create_append",
                }
            )
            statement.bind_stream(table.__arrow_c_stream__())
            statement.execute_update()

    @contextlib.contextmanager
    def _reader(self, sql: str, options: dict[str, str]) -> Iterator[Any]:
        with self._statement() as statement:
            statement.set_options(**options)
            statement.set_sql_query(sql)
            with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
                yield reader

    @contextlib.contextmanager
    def _statement(self) -> Iterator[Any]:
        with self._explaining(), self._adbc.AdbcStatement(self._connection) as statement:
            yield statement

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (self._adbc.Error, OSError, pa.ArrowException) as cause:
            text = str(cause).strip()
            for secret in self._secrets:
                text = text.replace(secret, redact("password", secret))
            error = DatabaseError(f"{self._label}: {text}")
            state = getattr(cause, "sqlstate", None)
            error.is_final = bool(state) and not str(state).startswith(_PASSING)
            raise error from None
