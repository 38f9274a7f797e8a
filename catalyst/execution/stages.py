"""Stages as RDDs, so that queries are scheduled, shuffled and recovered as any job is."""

import functools
import importlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from ...api.context import SparkContext
from ...api.engine.datasets import Dataset, Shuffle
from ...api.engine.results import SameVersion, decode_results
from ...api.engine.sites import call_site
from ...api.engine.steps import OPERATOR, PARTITION
from ...api.engine.tasks import StageTask
from ...api.methods.job_control import tagged
from ...api.rdd import RDD
from ...errors import PythonException
from ...scheduler.commands import JobSucceeded
from ...scheduler.graph import DESCRIPTION_PROPERTY, SQL_PROPERTY, pipelined
from .. import plans
from ..codegen.statements import generate
from ..errors import ConditionError
from ..expressions import TRUE, Attribute, Call, Expr, Named, alias
from ..physical.operators import Fragment, Input, Reads, input_bytes, is_repeatable
from ..plans import Plan
from ..types import LONG, as_stored
from .counting import Counting
from .executions import Execution, text_of
from .pages import Bookmark, ReadPage, write_pages
from .python import run_operator
from .recipes import Feed, MergeJoin, RunPython, RunStatement, ShuffledBatches, ShuffleSizes, Slice
from .shuffling import encode_batches, write_batches
from .stored_columns import plain


class Sizes(NamedTuple):
    """The rows of a shuffle, and the bytes of each bucket from each map task."""

    rows: int
    by_map: list[list[int]]

    def by_bucket(self) -> list[int]:
        """The bytes of each bucket."""
        return [sum(same) for same in zip(*self.by_map, strict=True)]


class MapStage(NamedTuple):
    # Equal for stages that write the same.
    identity: Hashable
    create: Callable[[], Shuffle]


class Stages:
    """Builds and runs the stages of one query. `cores` is how many the application has."""

    def __init__(self, context: SparkContext, cores: int, tags: Sequence[str] = ()) -> None:
        self._tags = tags
        self.context = context
        self._session = context._session
        self.cores = cores
        self._site = call_site()
        self._rdd = functools.partial(context._rdd, site=self._site)
        # None if the stages are no query's, or if there is no UI to show it.
        self._execution: Execution | None = None

    def planning(self, query: Plan, last_stage: Callable[[], Fragment]) -> Fragment:
        """Plan a query, and tell the UI of it. It ends with the first job after this."""
        monitor = self._session.monitor
        if not monitor.is_shown:
            return last_stage()
        description = self._session.properties.get(DESCRIPTION_PROPERTY, "")
        self._execution = Execution(monitor.emit, text_of(query), self._site, description)
        try:
            fragment = last_stage()
        except BaseException as error:
            self._execution.end(error)
            raise
        self._execution.last_stage = fragment.plan
        return fragment

    def hand_over(self) -> None:
        """End the query with no last job: whoever has its RDD will run that."""
        if self._execution:
            self._execution.before_job()
            self._execution.after_job()

    def batches(self, fragment: Fragment) -> RDD[Any]:
        """The rows of a fragment, as an RDD of Arrow batches."""
        plan = fragment.plan
        if (
            isinstance(plan, Input)
            and isinstance(plan.feed, RDD)
            and plan.reads == Reads(fragment.partitions)
        ):
            rdd = plan.feed
            if counting := self._counting(plan, [plan]):
                rdd = rdd._then(OPERATOR, counting.of_lone_input)
            return rdd._then(PARTITION, functools.partial(plain, _types(plan.columns)))
        return self._statement(fragment)[0]

    def _counting(self, plan: Plan, inputs: Sequence[Input]) -> Counting | None:
        return self._execution.counting(plan, inputs) if self._execution else None

    def _statement(self, fragment: Fragment) -> tuple[RDD[Any], Hashable]:
        statement, inputs = generate(fragment.plan)
        feeds = []
        parents: list[Dataset] = []
        for leaf in inputs:
            feeds.append(
                Feed(
                    len(parents) if isinstance(leaf.feed, RDD) else leaf.feed,
                    leaf.reads,
                    _types(leaf.columns),
                )
            )
            parents += [leaf.feed._dataset] if isinstance(leaf.feed, RDD) else []
        work_bytes = input_bytes(fragment.plan) / fragment.partitions
        counting = self._counting(fragment.plan, inputs)
        recipe = RunStatement(statement, feeds, _types(fragment.plan.output), work_bytes, counting)
        identity = (
            statement.text,
            tuple(statement.kernels),
            tuple([(leaf.identity, leaf.reads) for leaf in inputs]),
        )
        return self._rdd(recipe, fragment.partitions, parents), identity

    def merge_joined(self, join: Plan, sides: Sequence[Fragment]) -> RDD[Any]:
        """A join of two fragments, each of which ends with its key and is sorted by that."""
        reads = Reads(sides[0].partitions)
        leaves = [Input(child.output, (), reads, "", None) for child in join.children]
        statement, _ = generate(join.with_children(leaves))
        feeds = [
            Feed(position, reads, _types(leaf.columns)) for position, leaf in enumerate(leaves)
        ]
        recipe = MergeJoin(
            statement,
            feeds,
            _types(join.output),
            sum(input_bytes(side.plan) for side in sides) / reads.total,
        )
        return self._rdd(recipe, reads.total, [self.batches(side)._dataset for side in sides])

    def python(self, plan: plans.Python, source: Fragment, positions: list[int] | None) -> RDD[Any]:
        """What a Python operator makes of the columns at some positions of a fragment, or all."""
        step = functools.partial(run_operator, plan.run, positions, _types(plan.output))
        code, references = self._session.code([(OPERATOR, step, self._site)])
        rdd = self._rdd(RunPython(code, 1), source.partitions, [self.batches(source)._dataset])
        rdd._dataset.keep_alive, rdd._dataset.barrier = references, plan.barrier
        return rdd

    def shuffle_stage(self, fragment: Fragment, bucket: Expr | None, buckets: int) -> MapStage:
        """A stage that writes its rows in buckets."""
        columns = fragment.plan.output
        items: list[Named] = list(columns) or [alias(TRUE)]
        placed = [*items, *([bucket] if bucket else [])]
        items += [alias(bucket)] if bucket else []
        # Where a rerun could give other rows, it has to be possible to tell.
        hashes_rows = not is_repeatable(fragment.plan)
        if hashes_rows:
            listed = ", ".join(f"{{{position}}}" for position in range(len(placed)))
            items.append(
                alias(
                    Call(
                        "row_hash",
                        tuple(placed),
                        LONG,
                        False,
                        f"CAST(hash({listed}) >> 32 AS BIGINT)",
                    )
                )
            )
        rdd, identity = self._statement(fragment.then(plans.Project(tuple(items), fragment.plan)))

        def create() -> Shuffle:
            shuffle = rdd._shuffle(functools.partial(write_batches, buckets, hashes_rows))
            self.widen(shuffle.task)
            return shuffle

        return MapStage((identity, buckets, fragment.partitions), create)

    def shuffled(
        self, shuffle: Shuffle, buckets: int, slices: Sequence[Slice], columns: Sequence[Attribute]
    ) -> RDD[Any]:
        """The batches of some slices of a shuffle."""
        return self._rdd(
            ShuffledBatches(shuffle.id, buckets, slices, _types(columns)),
            len(slices),
            shuffles=[shuffle],
        )

    def measure(self, shuffle: Shuffle) -> Sizes:
        """Run a map stage, and learn how much it wrote."""
        outputs = self.run(self._rdd(ShuffleSizes(shuffle.id), 1, shuffles=[shuffle]), wide=False)
        return Sizes(sum(rows for rows, _ in outputs), [sizes for _, sizes in outputs])

    def collect(self, fragment: Fragment, needs: str = "pyarrow") -> Any:
        """All the rows of a fragment, as an Arrow table."""
        encoded = self.batches(fragment)._then(PARTITION, encode_batches)
        started = self._start(encoded, wide=True)
        importlib.import_module(needs)  # The first time, this takes about as long as the job.
        import pyarrow as pa

        from .layout import arrow_schema, decode

        schema = arrow_schema(_types(fragment.plan.output))
        table = pa.Table.from_batches(
            [decode(data, schema) for data in self._wait(started)], schema
        )
        return table if fragment.plan.output else table.select([])

    def stream(self, fragment: Fragment) -> Iterator[Any]:
        """The batches of a fragment. It is computed once, and each page is fetched by a job."""
        shuffle = self.batches(fragment)._shuffle(write_pages)
        self.widen(shuffle.task)
        return self._pages(shuffle, fragment.partitions, _types(fragment.plan.output))

    def _pages(self, shuffle: Shuffle, partitions: int, types: list[Any]) -> Iterator[Any]:
        from .layout import arrow_schema, decode

        schema = arrow_schema(types)
        bookmarks, pages = [Bookmark()], SameVersion("the query's result")
        while bookmarks:
            recipe = ReadPage(shuffle.id, partitions, bookmarks.pop())
            end = self._end(self._start(self._rdd(recipe, 1, shuffles=[shuffle]), wide=False))
            for item in pages.rows(end):
                if isinstance(item, Bookmark):
                    bookmarks.append(item)
                else:
                    yield decode(item, schema)

    def run(self, rdd: RDD[Any], *, wide: bool = True) -> list[Any]:
        """The rows of an RDD. With `wide`, a task may take several cores."""
        return self._wait(self._start(rdd, wide=wide))

    def widen(self, task: object) -> None:
        """Let each task of a stage take its share of all the cores, unless it runs Python."""
        assert isinstance(task, StageTask)
        datasets = [each for each in pipelined(task.dataset) if isinstance(each, Dataset)]
        if any(isinstance(each.recipe, RunPython) for each in datasets):
            return
        task.cores = (
            task.cores[0],
            max(task.cores[0], math.ceil(self.cores / max(task.dataset.partition_count, 1))),
        )

    def _start(self, rdd: RDD[Any], *, wide: bool) -> Any:
        job = tagged(self._session.job(rdd._dataset, None), self._tags)
        if wide:
            self.widen(job.task)
        if self._execution:
            self._execution.before_job()
            job = job.with_property(SQL_PROPERTY, str(self._execution.id))
        return self._session.start(job)

    def _wait(self, started: Any) -> list[Any]:
        return list(decode_results(self._end(started)))

    def _end(self, started: Any) -> JobSucceeded:
        try:
            end = self._session.wait(*started)
        except BaseException as error:
            cause = error.__cause__ if isinstance(error, PythonException) else None
            if self._execution:
                self._execution.end(cause if isinstance(cause, ConditionError) else error)
            if isinstance(cause, ConditionError):
                raise cause from None
            raise
        if self._execution:
            self._execution.after_job()
        return end


def _types(columns: Sequence[Attribute]) -> list[Any]:
    """As they are held: a recipe is a plain pickle, which cannot name a class of the script."""
    return [as_stored(column.type) for column in columns]
