"""The RDD. This file holds how one is built; its operations are in `methods`, by family."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from ..errors import (
    PySparkAttributeError,
    PySparkRuntimeError,
    PySparkTypeError,
    PySparkValueError,
)
from .engine.datasets import Dataset, Shuffle
from .engine.keyed import ShuffledBatches
from .engine.results import ResultReader
from .engine.sites import call_site
from .engine.steps import INDEXED, OPERATOR, PARTITION, Step
from .methods import (
    actions,
    joins,
    numeric,
    pairs,
    persistence,
    sampling,
    saving,
    sorting,
    transformations,
)
from .partitioning import Partitioner
from .unsupported import needs_hadoop, needs_jvm

if TYPE_CHECKING:
    from .context import SparkContext
    from .resources import ResourceProfile

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")

_ids = itertools.count()


class RDD(Generic[T_co]):
    """An immutable, partitioned collection that is computed when an action needs it.

    An RDD is either a dataset, or a step on another RDD. Steps are pickled together, when the RDD
    is first shuffled, cached, combined, collected or named. What they capture is fixed then,
    as in PySpark.
    """

    _driver_only = True

    def __init__(
        self, ctx: SparkContext, source: Dataset | RDD[Any], step: Step | None = None
    ) -> None:
        self.ctx = ctx
        self.partitioner: Partitioner | None = None
        self.is_cached = False
        self.is_checkpointed = False
        self.has_resource_profile = False
        self._id = next(_ids)
        self._name: str | None = None
        self._kind = "PythonRDD"
        self._local_checkpoint = False
        self._barrier = False
        self._profile: ResourceProfile | None = None
        self._frozen = source if isinstance(source, Dataset) else None
        if self._frozen and not self._frozen.rdds:
            self._frozen.rdds = ((self._id, self._frozen.site),)
        self._link = (source, step) if isinstance(source, RDD) and step else None
        self._count: int | Callable[[], int] = (
            source.count if isinstance(source, Dataset) else source._count
        )

    @property
    def _dataset(self) -> Dataset:
        return self._frozen or self._freeze()

    def _freeze(self) -> Dataset:
        if self._frozen is None:
            steps, rdds, barrier = [], [], False
            rdd: RDD[Any] = self
            while (link := rdd._link) and (rdd is self or not rdd._is_materialized()):
                barrier |= rdd._barrier
                rdds.append((rdd._id, link[1][2]))
                rdd, step = link
                steps.append(step)
            dataset = self.ctx._session.pipeline(rdd._dataset, steps[::-1], self._id)
            dataset.barrier, dataset.rdds = barrier, rdds[::-1]
            with self.ctx._freezing:  # Two threads must not end up with two datasets.
                self._frozen = self._frozen or dataset
        return self._frozen

    def _is_materialized(self) -> bool:
        """Whether later steps must start from this RDD's dataset, and not run through it."""
        return (
            self.is_cached
            or self.is_checkpointed
            or self._local_checkpoint
            or self.has_resource_profile
        )

    def _forget_source(self) -> None:
        self._link = None

    def _then(self, kind: str, function: object, keeps_partitioner: bool = False) -> RDD[Any]:
        child: RDD[Any] = RDD(self.ctx, self, (kind, function, call_site()))
        return child._partitioned(self.partitioner if keeps_partitioner else None)

    def _partitioned(self, partitioner: Partitioner | None) -> RDD[Any]:
        self.partitioner = partitioner
        return self

    def _shuffle(self, write: object) -> Shuffle:
        return self.ctx._session.shuffle(self._then(OPERATOR, write)._dataset)

    def _shuffled(self, write: object, reducers: int, *, paired: bool = True) -> RDD[Any]:
        shuffle = self._shuffle(write)
        recipe = ShuffledBatches(shuffle.id, reducers, paired)
        return self.ctx._rdd(recipe, reducers, shuffles=[shuffle])

    def _gather(
        self, function: Callable[[Iterator[Any]], Iterable[U]], *, side_effects: bool = False
    ) -> list[U]:
        """What a function gives for each partition."""
        reader = ResultReader(self.ctx._session, self._then(PARTITION, function)._dataset)
        return list(reader.read(side_effects=side_effects))

    def _gather_some(self, function: Callable[[Iterator[Any]], Iterable[U]]) -> list[U]:
        """`_gather` for the actions that PySpark refuses on an RDD without partitions."""
        if not self.getNumPartitions():
            raise PySparkValueError("The RDD has no partitions, so there is nothing to summarise.")
        return self._gather(function)

    def _check_peers(self, *others: object) -> None:
        """Shuffles and caches are numbered for each context, so two must never meet in a job."""
        for other in others:
            if not isinstance(other, RDD):
                raise PySparkAttributeError(  # The class that PySpark's callers get.
                    f"An RDD can be combined with an RDD, not with a {type(other).__name__}."
                )
            if other.ctx is not self.ctx:
                raise PySparkValueError("RDDs of different SparkContexts cannot be combined.")

    @staticmethod
    def _checked_partitions(count: int) -> int:
        if operator.index(count) < 1:
            raise PySparkValueError(f"The number of partitions must be positive, not {count}.")
        return operator.index(count)

    @property
    def context(self) -> SparkContext:
        """The context that the RDD belongs to."""
        return self.ctx

    def id(self) -> int:
        """A number that no other RDD has."""
        self._freeze()
        return self._id

    def name(self) -> str | None:
        """The name given by `setName`, or the path of an input."""
        return self._name

    def setName(self: RDD[T], name: str) -> RDD[T]:
        """Name the RDD."""
        self._name = self._dataset.name = name
        return self

    def getNumPartitions(self) -> int:
        """The number of partitions. Input files are listed to find it."""
        return self._count() if callable(self._count) else self._count

    def toDebugString(self) -> bytes | None:
        """The lineage: one dataset a line, indented at each shuffle."""
        lines = []
        for dataset, shuffles in self._dataset.lineage(stop=lambda _: False):
            level = f" [{dataset.cache.level}]" if dataset.cache else ""
            kind = type(dataset.recipe).__name__
            lines.append(
                f"{'  ' * shuffles}({dataset.partition_count}) {kind} from {dataset.site}{level}"
            )
        return "\n".join(lines).encode(errors="replace")

    def barrier(self: RDD[T]) -> RDDBarrier[T]:
        """For a step whose tasks must all run at the same time, and all run again if one fails."""
        return RDDBarrier(self)

    def withResources(self: RDD[T], profile: ResourceProfile) -> RDD[T]:
        """Give the tasks that compute this RDD the cores that a profile asks for."""
        self._dataset.min_cores = profile.task_cores()
        self._profile, self.has_resource_profile = profile, True
        return self

    def getResourceProfile(self) -> ResourceProfile | None:
        """The profile given to `withResources`."""
        return self._profile

    def __add__(self: RDD[T], other: RDD[U]) -> RDD[T | U]:
        if not isinstance(other, RDD):
            raise PySparkTypeError(
                f"An RDD can be added to an RDD, not to a {type(other).__name__}."
            )
        return self.union(other)

    def __repr__(self) -> str:
        return f"{self._name or ''} {self._kind}[{self._id}] at {self._dataset.site}".lstrip()

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(
            "An RDD can only be used on the driver. Join with it, or collect and broadcast it."
        )

    map = transformations.map
    flatMap = transformations.flatMap
    filter = transformations.filter
    keyBy = transformations.keyBy
    mapPartitions = transformations.mapPartitions
    mapPartitionsWithIndex = mapPartitionsWithSplit = transformations.mapPartitionsWithIndex
    glom = transformations.glom
    pipe = transformations.pipe
    union = transformations.union
    cartesian = transformations.cartesian
    zip = transformations.zip
    zipWithIndex = transformations.zipWithIndex
    zipWithUniqueId = transformations.zipWithUniqueId
    coalesce = transformations.coalesce
    repartition = transformations.repartition

    keys = pairs.keys
    values = pairs.values
    mapValues = pairs.mapValues
    flatMapValues = pairs.flatMapValues
    partitionBy = pairs.partitionBy
    combineByKey = pairs.combineByKey
    reduceByKey = pairs.reduceByKey
    aggregateByKey = pairs.aggregateByKey
    foldByKey = pairs.foldByKey
    groupByKey = pairs.groupByKey
    groupBy = pairs.groupBy
    reduceByKeyLocally = pairs.reduceByKeyLocally
    countByKey = pairs.countByKey
    collectAsMap = pairs.collectAsMap
    lookup = pairs.lookup

    join = joins.join
    leftOuterJoin = joins.leftOuterJoin
    rightOuterJoin = joins.rightOuterJoin
    fullOuterJoin = joins.fullOuterJoin
    cogroup = joins.cogroup
    groupWith = joins.groupWith
    subtractByKey = joins.subtractByKey
    subtract = joins.subtract
    intersection = joins.intersection
    distinct = joins.distinct

    sortByKey = sorting.sortByKey
    sortBy = sorting.sortBy
    repartitionAndSortWithinPartitions = sorting.repartitionAndSortWithinPartitions

    sample = sampling.sample
    sampleByKey = sampling.sampleByKey
    randomSplit = sampling.randomSplit
    takeSample = sampling.takeSample

    collect = actions.collect
    collectWithJobGroup = actions.collectWithJobGroup
    toLocalIterator = actions.toLocalIterator
    take = actions.take
    first = actions.first
    isEmpty = actions.isEmpty
    count = actions.count
    foreach = actions.foreach
    foreachPartition = actions.foreachPartition
    reduce = actions.reduce
    aggregate = actions.aggregate
    fold = actions.fold
    treeReduce = actions.treeReduce
    treeAggregate = actions.treeAggregate
    max = actions.max
    min = actions.min
    sum = actions.sum
    top = actions.top
    takeOrdered = actions.takeOrdered
    countByValue = actions.countByValue

    stats = numeric.stats
    mean = numeric.mean
    variance = numeric.variance
    stdev = numeric.stdev
    sampleVariance = numeric.sampleVariance
    sampleStdev = numeric.sampleStdev
    histogram = numeric.histogram
    countApprox = numeric.countApprox
    sumApprox = numeric.sumApprox
    meanApprox = numeric.meanApprox
    countApproxDistinct = numeric.countApproxDistinct

    persist = persistence.persist
    persist_mapped = persistence.persist_mapped
    cache = persistence.cache
    unpersist = persistence.unpersist
    getStorageLevel = persistence.getStorageLevel
    checkpoint = persistence.checkpoint
    localCheckpoint = persistence.localCheckpoint
    isCheckpointed = persistence.isCheckpointed
    isLocallyCheckpointed = persistence.isLocallyCheckpointed
    getCheckpointFile = persistence.getCheckpointFile
    cleanShuffleDependencies = persistence.cleanShuffleDependencies

    saveAsTextFile = saving.saveAsTextFile
    saveAsPickleFile = saving.saveAsPickleFile
    _jrdd = needs_jvm("_jrdd")
    saveAsHadoopDataset = needs_hadoop("saveAsHadoopDataset")
    saveAsHadoopFile = needs_hadoop("saveAsHadoopFile")
    saveAsNewAPIHadoopDataset = needs_hadoop("saveAsNewAPIHadoopDataset")
    saveAsNewAPIHadoopFile = needs_hadoop("saveAsNewAPIHadoopFile")
    saveAsSequenceFile = needs_hadoop("saveAsSequenceFile")


class RDDBarrier(Generic[T]):
    """Made by `RDD.barrier`."""

    def __init__(self, rdd: RDD[T]) -> None:
        self.rdd = rdd

    def mapPartitions(
        self, f: Callable[[Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """`RDD.mapPartitions`, in a barrier stage."""
        return self._step(PARTITION, f, preservesPartitioning)

    def mapPartitionsWithIndex(
        self, f: Callable[[int, Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """`RDD.mapPartitionsWithIndex`, in a barrier stage."""
        return self._step(INDEXED, f, preservesPartitioning)

    def _step(self, kind: str, function: object, keeps_partitioner: bool) -> RDD[Any]:
        child = self.rdd._then(kind, function, keeps_partitioner)
        child._barrier = True
        return child
