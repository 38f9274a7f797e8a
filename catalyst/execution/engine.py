"""The way from an analyzed plan to its rows: optimize, plan, run."""

import functools
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from ...actors.driver import Driver
from ...api.context import SparkContext
from ...api.engine.session import SLOT_SETUP
from ...api.rdd import RDD
from ...api.storage_level import StorageLevel
from ...configs import sql_table, table
from ...configs.units import GIB
from ...scheduler.graph import DESCRIPTION_PROPERTY
from ..context import Context
from ..depth import deep_recursion
from ..explain import explain_text
from ..expressions import Alias
from ..optimizer.optimizer import optimize
from ..optimizer.rules import Rule
from ..physical.cluster import Capacity
from ..physical.exchanges import Exchanges
from ..physical.operators import Fragment
from ..physical.planner import Planner
from ..plans import Observed, Plan, Project, Scan, Values
from ..sources.cached import CachedTable
from ..sources.providers import Provider
from ..sources.source import Changing, Readable, parts_of, scan_of, sources_in
from .stages import Stages

_PRELOAD = "minispark.catalyst.execution.preload:preload"


def prepare_process() -> None:
    """Have the executors of later contexts import the query engine before they fork slots."""
    if _PRELOAD not in SLOT_SETUP:
        SLOT_SETUP.append(_PRELOAD)


def _warm_up(_: Iterable[Any]) -> list[Any]:
    from . import database, running  # noqa: F401

    database.connect().close()
    return []


class Engine:
    """What the SQL sessions of one SparkContext share: cached tables and users' rules."""

    def __init__(self, context: SparkContext) -> None:
        self.context = context
        self.rules: list[Rule] = []
        # The sources that the user has registered, by their names in lower case.
        self.providers: dict[str, Provider] = {}
        self._cached: weakref.WeakKeyDictionary[Plan, CachedTable] = weakref.WeakKeyDictionary()
        # Slots load DuckDB while the driver analyzes the first query.
        executors, cores, _ = self._size()
        job = context._session.job(
            context.range(executors, numSlices=executors).mapPartitions(_warm_up)._dataset, None
        )
        Stages(context, cores).widen(job.task)
        context._session.start(job.with_property(DESCRIPTION_PROPERTY, "Load the query engine"))

    @deep_recursion()
    def collect(self, plan: Plan, context: Context, needs: str = "pyarrow") -> Any:
        """All the rows, as an Arrow table. The module `needs` is imported while the job runs."""
        if isinstance(plan, Values) and not plan.columns and not plan.rows:  # A command's result.
            import pyarrow as pa

            return pa.Table.from_batches([], pa.schema([]))
        exchanges = self.exchanges(context)
        return exchanges.stages.collect(self.planned(plan, context, exchanges), needs)

    @deep_recursion()
    def stream(self, plan: Plan, context: Context) -> Iterator[Any]:
        """The rows as Arrow batches, of which the driver holds a few megabytes at a time."""
        exchanges = self.exchanges(context)
        return exchanges.stages.stream(self.planned(plan, context, exchanges))

    @deep_recursion()
    def batches(self, plan: Plan, context: Context) -> RDD[Any]:
        """The rows as an RDD of Arrow batches, for Python code: one core for each task."""
        stages, batches = self.last_stage(plan, context, one_core_tasks=True)
        stages.hand_over()
        return batches

    @deep_recursion()
    def last_stage(
        self, plan: Plan, context: Context, *, one_core_tasks: bool = False
    ) -> tuple[Stages, RDD[Any]]:
        """The rows as an RDD of Arrow batches. A sink adds its step, and has the stages run it."""
        exchanges = self.exchanges(context, one_core_tasks=one_core_tasks)
        return exchanges.stages, exchanges.stages.batches(self.planned(plan, context, exchanges))

    def run(self, rdd: RDD[Any], context: Context) -> list[Any]:
        """Collect an RDD on a query's behalf: with the session's tags, and SQL's errors."""
        return self.exchanges(context).stages.run(rdd, wide=False)

    @deep_recursion()
    def explain(self, plan: Plan, context: Context, mode: str, parsed: object = None) -> str:
        """The plans that a mode of `DataFrame.explain` shows. Nothing is run."""
        optimized = self.optimized(plan, context)
        physical = Planner(self.exchanges(context, run=False), optimized).last_stage().plan
        return explain_text(mode, parsed, plan, optimized, physical)

    def exchanges(
        self, context: Context, *, run: bool = True, one_core_tasks: bool = False
    ) -> Exchanges:
        """What plans and runs the stages of one query."""
        executors, cores, memory = self._size()
        cores = max(int(cores * context.settings[sql_table.CORE_SHARE]), 1)
        executors = min(executors, cores)
        capacity = Capacity(context.settings, cores if one_core_tasks else executors, memory)
        return Exchanges(Stages(self.context, cores, context.job_tags), capacity, run=run)

    def planned(self, plan: Plan, context: Context, exchanges: Exchanges) -> Fragment:
        """The last stage of a query. With adaptive execution, the others have been run."""
        for part in parts_of(plan):
            if isinstance(part, Observed):
                part.before_run(part.child)
            elif isinstance(part, Scan) and isinstance(part.source, Readable):
                part.source.check_can_run()
        return exchanges.stages.planning(
            plan, lambda: Planner(exchanges, self.optimized(plan, context)).last_stage()
        )

    @deep_recursion()
    def optimized(self, plan: Plan, context: Context) -> Plan:
        """A plan after the rules, reading from the cache where it can."""

        @functools.cache  # A table that a query uses twice is read as it is at one moment.
        def present(source: Changing) -> Plan:
            return source.current(self, context)

        def replace(part: Plan) -> Plan:
            part = self._from_cache(part)
            if not (isinstance(part, Scan) and isinstance(part.source, Changing)):
                return part
            rows = present(part.source)
            return Project(tuple(map(Alias, rows.output, part.output)), rows)

        return optimize(plan, context, self.rules, replace)

    def persist(self, plan: Plan, context: Context, level: StorageLevel) -> None:
        """Keep a plan's rows when they are first computed. A second call changes nothing."""
        if plan not in self._cached:
            plan.keep_whole()
            self._cached[plan] = CachedTable(self, plan.changed(), context, level)

    def unpersist(self, plan: Plan) -> None:
        """Drop a plan's kept rows."""
        if cached := self._cached.pop(plan, None):
            cached.release()

    def forget(self, plan: Plan) -> None:
        """Have a plan's kept rows computed again, and those of the plans that are made from it."""
        for other, cached in list(self._cached.items()):
            if plan in parts_of(other):
                cached.forget()

    def refresh(self, path: str) -> None:
        """Have the cached plans that read files at an absolute path list and read them again."""
        for plan, cached in list(self._cached.items()):
            if True in [table.refresh(path) for table in sources_in(plan)]:
                cached.forget()

    def storage_level(self, plan: Plan) -> StorageLevel:
        """The level at which a plan is kept."""
        return self._cached[plan].level if plan in self._cached else StorageLevel.NONE

    def clear_cache(self) -> None:
        """Drop all kept rows."""
        for plan in list(self._cached):
            self.unpersist(plan)

    @deep_recursion()
    def checkpoint(self, plan: Plan, context: Context, *, local: bool, eager: bool) -> Plan:
        """A plan with the same columns and rows, and nothing behind it."""
        stored = CachedTable(self, plan, context, StorageLevel.NONE)
        stored.checkpoint(local=local, eager=eager)
        return scan_of(stored, plan.output)

    def _from_cache(self, plan: Plan) -> Plan:
        cached = self._cached.get(plan) if self._cached else None
        if cached is None:
            return plan
        cached.follow_tables()
        return scan_of(cached, plan.output)

    def _size(self) -> tuple[int, int, int]:
        """The executors and the cores that the application has or may get, and a task's memory."""
        session = self.context._session
        session.check_running()
        executors, cores, memory = session.driver.ask(_resources)
        if session.driver.settings[table.DYNAMIC_ALLOCATION]:
            executors = max(
                executors, session.settings.get(table.MAX_EXECUTORS) or 2 * executors, 2
            )
        return (
            max(executors, 1),
            max(cores or self.context.defaultParallelism, executors, 1),
            memory,
        )


def _resources(driver: Driver) -> tuple[int, int, int]:
    links = driver.links.executors.values()
    executors = max(len(links), driver.grant.executors if driver.grant else 0)
    return executors, driver.total_cores, min((link.storage_bytes for link in links), default=GIB)
