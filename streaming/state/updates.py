"""The driver's side of a stateful operator: one job for each batch, over the state's partitions.

The job's lineage ends at the files of the last commit, so it never grows. Its output is cached for
whatever reads it next.
"""

import collections
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...api.engine.datasets import Dataset, Inputs, Recipe
from ...api.engine.evaluation import Evaluation
from ...api.engine.steps import OPERATOR, PARTITION
from ...api.rdd import RDD
from ...api.storage_level import StorageLevel
from ...catalyst.context import Context
from ...catalyst.depth import deep_recursion
from ...catalyst.execution.engine import Engine
from ...catalyst.execution.recipes import Slice
from ...catalyst.execution.shuffling import write_batches
from ...catalyst.execution.stages import Stages
from ...catalyst.expressions import Attribute, new_column
from ...catalyst.physical.exchanges import Exchanges
from ...catalyst.plans import Plan, Scan, Values
from ...catalyst.sources.source import Read, Readable, scan_of
from ...catalyst.types import LONG, DataType, StructField, StructType
from ...configs.sql_table import SHUFFLE_PARTITIONS
from .operators import Clock, Keyed, Operator, Step, types_of
from .versions import OperatorVersion, TableVersion

# Each partition costs every batch a task and a file.
_MOST_DEFAULT_PARTITIONS = 32
_SITE = "streaming state"


class Layout(NamedTuple):
    """What a task has to know of its operator."""

    folder: str
    operator: int
    clock: Clock
    inputs: list[list[DataType]]
    output: list[DataType]
    tables: Sequence[Sequence[DataType]]
    versions: OperatorVersion
    # For each table, the id of the cache that holds the runs that some batch wrote.
    caches: list[dict[int, int]]


class Report(NamedTuple):
    """What a task has done."""

    versions: list[TableVersion]
    rows: int
    size: int
    metrics: Mapping[str, int]
    update_s: float
    commit_s: float


class Home:
    """Where an operator's state lives during a run of a query."""

    def __init__(self, engine: Engine, context: Context, folder: str, number: int) -> None:
        self.engine = engine
        self.context = context
        self.folder = folder
        self.number = number
        # By table and batch: a dataset whose blocks are runs. They go when it does.
        self._holders: dict[tuple[int, int], Dataset] = {}

    def holders(self, versions: OperatorVersion) -> dict[tuple[int, int], Dataset]:
        """Those of a version. All others are dropped."""
        wanted = {key for tables in versions for key in self.held(tables)}
        self._holders = {
            key: self._holders.get(key) or self._holder(len(versions)) for key in sorted(wanted)
        }
        return self._holders

    def held(self, tables: Sequence[TableVersion]) -> list[tuple[int, int]]:
        """The table and the batch of each of a partition's runs that is kept as a block."""
        return [
            (number, run.batch_id)
            for number, table in enumerate(tables)
            for run in table.runs
            if run.is_held(self.folder)
        ]

    def _holder(self, partitions: int) -> Dataset:
        holder = self.engine.context._rdd(Recipe(), partitions, site=_SITE)
        holder.setName(f"State of operator {self.number}").persist(StorageLevel.DISK_ONLY)
        return holder._dataset


class Batch:
    """One operator's part in one batch. `versions` is None before the first."""

    def __init__(
        self, operator: Operator, home: Home, clock: Clock, versions: OperatorVersion | None
    ) -> None:
        self.operator = operator
        self.clock = clock
        self.reports: list[Report] = []
        self._home = home
        self._versions = versions

    @deep_recursion()
    def update(self, step: Step, inputs: Sequence[Keyed], columns: Sequence[Attribute]) -> Plan:
        """Run a step on each partition, make its changes durable, and give its output's plan."""
        home = self._home
        stages = home.engine.exchanges(home.context).stages
        versions = self._versions or self._first_versions(inputs[0], stages.cores)
        placed = [self._placed(each, len(versions)) for each in inputs]
        holders = home.holders(versions)
        caches: list[dict[int, int]] = [{} for _ in self.operator.tables]
        for (table, batch_id), holder in holders.items():
            assert holder.cache is not None
            caches[table][batch_id] = holder.cache.id
        layout = Layout(
            home.folder,
            home.number,
            self.clock,
            [types for _, types in placed],
            types_of(columns),
            self.operator.tables,
            versions,
            caches,
        )
        places = {key: len(inputs) + n for n, key in enumerate(holders)}
        held = [[places[key] for key in home.held(tables)] for tables in versions]
        parents = [*[rdd._dataset for rdd, _ in placed], *holders.values()]
        gathered = Dataset(_Gather(len(inputs), held), len(versions), _SITE, parents)
        result = RDD(stages.context, gathered)._then(
            OPERATOR, functools.partial(_run_step, step, layout)
        )
        result.persist(StorageLevel.MEMORY_AND_DISK)
        self.reports = stages.run(result._then(PARTITION, _last))
        if not any(report.rows for report in self.reports):
            return Values(tuple(columns), ())
        return scan_of(_Output(result, columns, self.reports), columns)

    def progress(self) -> dict[str, Any]:
        """The operator's entry in a progress report."""
        metrics: collections.Counter[str] = collections.Counter()
        for report in self.reports:
            metrics.update(report.metrics)
        tables = [table for report in self.reports for table in report.versions]
        return {
            "operatorName": self.operator.name,
            "numRowsTotal": sum(table.rows for table in tables),
            "numRowsUpdated": metrics.pop("updated", 0),
            "allUpdatesTimeMs": round(1000 * sum(report.update_s for report in self.reports)),
            "numRowsRemoved": metrics.pop("removed", 0),
            "allRemovalsTimeMs": 0,
            "commitTimeMs": round(1000 * sum(report.commit_s for report in self.reports)),
            "memoryUsedBytes": sum(run.size for table in tables for run in table.runs),
            "numRowsDroppedByWatermark": metrics.pop("late", 0),
            "numShufflePartitions": len(self.reports),
            "numStateStoreInstances": len(tables),
            "customMetrics": dict(metrics),
        }

    def _first_versions(self, first: Keyed, cores: int) -> OperatorVersion:
        asked = self._home.context.settings.get(SHUFFLE_PARTITIONS)
        count = (asked or min(cores, _MOST_DEFAULT_PARTITIONS)) if first.key_count else 1
        return [[TableVersion() for _ in self.operator.tables] for _ in range(count)]

    def _placed(self, keyed: Keyed, partitions: int) -> tuple[RDD[Any], list[DataType]]:
        """An input in the state's partitions, and the types of its columns before the hash."""
        engine, context = self._home.engine, self._home.context
        exchanges = engine.exchanges(context)
        fragment = engine.planned(keyed.plan, context, exchanges)
        if keyed.combine:
            fragment = fragment._replace(plan=keyed.combine(fragment.plan))
        stages: Stages = exchanges.stages
        rows, columns = stages.batches(fragment), fragment.plan.output
        stages.hand_over()
        types = types_of(columns)
        hashed = functools.partial(_hashed, types[: keyed.key_count])
        if fragment.partitions == partitions == 1:
            return rows._then(PARTITION, functools.partial(hashed, 0)), types
        shuffle = rows._then(PARTITION, functools.partial(hashed, partitions))._shuffle(
            functools.partial(write_batches, partitions, True)
        )
        stages.widen(shuffle.task)
        slices = [Slice(range(n, n + 1), range(fragment.partitions)) for n in range(partitions)]
        with_hash = [*columns, new_column("hash", LONG)]
        return stages.shuffled(shuffle, partitions, slices, with_hash), types


class _Gather(Recipe):
    """Its rows are the batches of each input. It names its runs, to be run where they are held."""

    def __init__(self, input_count: int, held: list[list[int]]) -> None:
        self._input_count = input_count
        self._held = held

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return [(n, partition) for n in (*self._held[partition], *range(self._input_count))]

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        return (inputs(position, partition) for position in range(self._input_count))


class _Output(Readable):
    def __init__(self, rdd: RDD[Any], columns: Sequence[Attribute], reports: list[Report]) -> None:
        self.schema = StructType([StructField(c.name, c.type, c.nullable) for c in columns])
        self._rdd = rdd
        self._types = types_of(columns)
        self._rows = sum(report.rows for report in reports)
        self._size = sum(report.size for report in reports)

    def describe(self) -> str:
        return "StateOutput"

    def row_count(self, scan: Scan) -> float:
        return self._rows

    def read(self, scan: Scan, exchanges: Exchanges) -> Read:
        rows = self._rdd._then(PARTITION, functools.partial(_decoded, self._types, scan.positions))
        return Read(rows.coalesce(exchanges.capacity.partitions_for(self._size)), self._size)


# The driver imports this file, so these three import Arrow and numpy only when a task runs.
def _hashed(*args: Any) -> Iterator[Any]:
    from .tasks import hashed

    return hashed(*args)


def _run_step(*args: Any) -> Iterator[Any]:
    from .tasks import run_step

    return run_step(*args)


def _decoded(types: list[DataType], positions: Sequence[int], records: Iterator[Any]) -> Any:
    from ...catalyst.execution.layout import arrow_schema, conformed, decode

    stored, wanted = arrow_schema(types), arrow_schema([types[n] for n in positions])
    batches = (decode(each, stored) for each in records if isinstance(each, bytes))
    return (conformed(batch.select(positions), wanted) for batch in batches)


def _last(records: Iterator[Any]) -> Iterable[Any]:
    return collections.deque(records, maxlen=1)
