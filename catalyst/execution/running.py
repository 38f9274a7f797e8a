"""Runs one statement in a task: Arrow in, DuckDB within the task's cores and memory, Arrow out."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import duckdb
import pyarrow as pa

from ...actors.task_env import TaskEnv
from ...api.files.paths import InputFile
from ...configs.units import MIB
from ...errors import SparkException
from ...storage.scratch import new_file
from ..codegen.statements import Statement
from ..sources.file_checks import FileScanText, check_unchanged, damage_in
from ..types import DataType
from . import database
from .counting import PROFILE
from .layout import arrow_schema, conformed
from .runtime_errors import translate

BATCH_ROWS = 128 * 1024
# With less, DuckDB cannot even spill.
_MIN_MEMORY_BYTES = 96 * MIB
# Its operators may hold this many times the bytes that a stage reads.
_MEMORY_PER_INPUT_BYTE = 16

# The DuckDB text of some rows, or batches of them; and the types of their columns.
Given = tuple[str | Iterator[Any], Sequence[DataType]]


class _Stream:
    """An input that DuckDB pulls. It would turn an exception into text, so that is kept here."""

    def __init__(self, batches: Iterator[Any]) -> None:
        self._batches = batches
        self.error: BaseException | None = None

    def __iter__(self) -> Iterator[Any]:
        try:
            yield from self._batches
        except GeneratorExit:
            raise
        except BaseException as error:
            self.error = error
            raise


def run_statement(
    statement: Statement,
    given: Sequence[Given],
    types: Sequence[DataType],
    partition: int,
    work_bytes: float,
    env: TaskEnv,
    take_profile: Callable[[str], None] | None = None,
) -> Iterator[Any]:
    """The batches of the statement's result. `take_profile` is given DuckDB's, if it has news."""
    files = [file for rows, _ in given if isinstance(rows, FileScanText) for file in rows.files]
    check_unchanged(files)
    memory = _memory(env, work_bytes)
    connection = database.connect_for_task(env)
    may_spill = work_bytes * _MEMORY_PER_INPUT_BYTE > memory
    if not (may_spill or any(isinstance(rows, str) for rows, _ in given)):
        take_profile = None
    if take_profile:
        connection.execute(PROFILE)
    names, streams = [], []
    # A table tells DuckDB its size, from which it picks the side of a join to build on.
    room = memory // 4 if statement.has_join else 0
    for number, (rows, own_types) in enumerate(given):
        names.append(rows if isinstance(rows, str) else f"input{number}")
        if not isinstance(rows, str):
            schema, rows = _with_dictionaries(arrow_schema(own_types), rows)
            held, rest = _read_ahead(map(conformed, rows, repeat(schema)), room)
            room -= sum(batch.nbytes for batch in held)
            if rest is None:
                connection.register(names[-1], pa.Table.from_batches(held, schema))
            else:
                streams.append(_Stream(chain(_draining(held), rest)))
                connection.register(
                    names[-1], pa.RecordBatchReader.from_batches(schema, iter(streams[-1]))
                )
    # Without statistics, DuckDB's join order would be a guess; ours has already been made.
    disabled = ["join_order"] * any(not isinstance(rows, str) for rows, _ in given) + [
        "build_side_probe_side"
    ] * bool(streams)
    folder = new_file(os.path.join(os.path.dirname(env.workspace.folder), "duckdb"), "")
    database.configure(
        threads=env.task.cores,
        memory_limit=f"{memory}B",
        temp_directory=folder,
        disabled_optimizers=",".join(disabled),
    )
    schema = arrow_schema(types)
    try:
        text = database.with_kernels(statement.filled(names, partition), statement.kernels)
        reader = database.read(connection, text, BATCH_ROWS)
        exact = reader.schema.equals(schema)
        for batch in reader:
            yield batch if exact else conformed(batch, schema)
        check_unchanged(files)
        if take_profile:
            take_profile(connection.get_profiling_information(format="json"))
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        for stream in streams:
            if stream.error:
                raise stream.error from None
        check_unchanged(files)
        raise _explained(error, statement, files) from None
    finally:
        connection.close()


def _with_dictionaries(schema: Any, batches: Iterator[Any]) -> tuple[Any, Iterator[Any]]:
    """The schema of an input, in which the dictionaries of its first batch are kept."""
    batches = iter(batches)
    if (first := next(batches, None)) is None:
        return schema, batches
    for position, kind in enumerate(first.schema.types):
        if pa.types.is_dictionary(kind) and kind.value_type == schema.field(position).type:
            schema = schema.set(position, schema.field(position).with_type(kind))
    return schema, chain(_draining([first]), batches)


def _memory(env: TaskEnv, work_bytes: float) -> int:
    """Asking for more than is needed would evict cached blocks for nothing."""
    memory = env.workspace.memory
    wanted = int(work_bytes * _MEMORY_PER_INPUT_BYTE)
    granted = (
        memory.request(memory.held + wanted) - memory.held if wanted > memory.sure_share else 0
    )
    return max(granted, memory.sure_share, _MIN_MEMORY_BYTES)


def _read_ahead(batches: Iterator[Any], room: float) -> tuple[list[Any], Iterator[Any] | None]:
    """The batches that fit, and the others if there may be any."""
    held: list[Any] = []
    while room > 0:
        if (batch := next(batches, None)) is None:
            return held, None
        held.append(batch)
        room -= batch.nbytes
    return held, batches


def _draining(batches: list[Any]) -> Iterator[Any]:
    batches.reverse()
    while batches:
        yield batches.pop()


def _explained(error: Exception, statement: Statement, files: Sequence[InputFile]) -> Exception:
    text = str(error)
    if known := translate(text, statement.origins):
        return known
    if "Out of Memory" in text:
        return SparkException(
            f"The query needs more than spark.executor.memory allows: {text.splitlines()[0]}"
        )
    return damage_in(files, text) or SparkException(text[:2000])
