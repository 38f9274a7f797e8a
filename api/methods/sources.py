"""The methods of SparkContext that make RDDs."""

from __future__ import annotations

import builtins
import functools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ...configs import table
from ...errors import PySparkValueError
from ..engine.datasets import Dataset, Recipe, Shuffle
from ..engine.recipes import Numbers, share
from ..engine.sites import call_site
from ..files import readers, splits
from ..files.listing import list_files
from ..files.paths import InputFile, path_text
from ..rdd import RDD
from .transformations import union_of
from .typevars import T

if TYPE_CHECKING:
    from ..context import SparkContext

_MAX_BATCH = 1024


def of_recipe(
    self: SparkContext,
    recipe: Recipe,
    count: int | Callable[[], int],
    parents: Sequence[Dataset] = (),
    shuffles: Sequence[Shuffle] = (),
    *,
    site: str | None = None,
) -> RDD[Any]:
    """The RDD of a new dataset. Its site is the user's present line, unless one is given."""
    return RDD(self, Dataset(recipe, count, site or call_site(), parents, shuffles))


def parallelize(self: SparkContext, c: Iterable[T], numSlices: int | None = None) -> RDD[T]:
    """An RDD of a copy of a collection, cut into `numSlices` partitions."""
    slices = (
        self.defaultParallelism if numSlices is None else RDD._checked_partitions(int(numSlices))
    )
    if isinstance(c, builtins.range):
        return self._rdd(Numbers(c, slices), slices)
    records = list(c)
    # PySpark shares out batches, not records, and programs can see where the cuts fall.
    batch = max(min(len(records) // slices, _MAX_BATCH), 1)
    cuts = (share(-(-len(records) // batch), slices, index) for index in builtins.range(slices))
    partitions = (records[start * batch : end * batch] for start, end in cuts)
    rdd: RDD[T] = RDD(self, self._session.collection(partitions, call_site()))
    rdd._kind = "ParallelCollectionRDD"
    return rdd


def range(
    self: SparkContext,
    start: int,
    end: int | None = None,
    step: int = 1,
    numSlices: int | None = None,
) -> RDD[int]:
    """An RDD of the numbers that the built-in `range` gives."""
    numbers = builtins.range(0, start, step) if end is None else builtins.range(start, end, step)
    return self.parallelize(numbers, numSlices)


def emptyRDD(self: SparkContext) -> RDD[Any]:
    """An RDD with no partitions."""
    return RDD(self, self._session.collection([], call_site()))


def union(self: SparkContext, rdds: list[RDD[T]]) -> RDD[T]:
    """The records of all the RDDs, duplicates included."""
    return union_of(rdds)


def _from_files(
    context: SparkContext,
    paths: str,
    cut: Callable[[Sequence[InputFile]], splits.Partitions],
    reader: splits.Reader,
) -> RDD[Any]:
    paths, base = path_text(paths), os.getcwd()
    recursive = context._session.settings[table.RECURSIVE_INPUT]
    recipe = splits.FileInput(lambda: cut(list_files(paths, base, recursive=recursive)), reader)
    return context._rdd(recipe, recipe.count).setName(paths)


def textFile(
    self: SparkContext, name: str, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[str]:
    """The lines of UTF-8 files: a comma-separated list of files, folders and patterns.

    A suffix such as .gz or .zst selects decompression. The files are listed when the RDD is first
    used. Without `use_unicode`, lines are bytes.
    """
    cut = functools.partial(splits.cut_text, minPartitions or self.defaultMinPartitions)
    return _from_files(self, name, cut, functools.partial(readers.read_lines, use_unicode))


def wholeTextFiles(
    self: SparkContext, path: str, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[tuple[str, str]]:
    """The URL and the text of each file."""
    cut = functools.partial(splits.pack_evenly, minPartitions or self.defaultMinPartitions)
    return _from_files(self, path, cut, functools.partial(readers.read_whole_text, use_unicode))


def binaryFiles(
    self: SparkContext, path: str, minPartitions: int | None = None
) -> RDD[tuple[str, bytes]]:
    """The URL and the bytes of each file."""
    cut = functools.partial(splits.pack_by_cost, max(minPartitions or 0, self.defaultParallelism))
    return _from_files(self, path, cut, readers.read_whole_binary)


def binaryRecords(self: SparkContext, path: str, recordLength: int) -> RDD[bytes]:
    """The contents of files, cut into records of `recordLength` bytes."""
    if recordLength < 1:
        raise PySparkValueError(f"The record length must be positive, not {recordLength}.")
    cut = functools.partial(splits.cut_records, recordLength)
    return _from_files(self, path, cut, functools.partial(readers.read_fixed_records, recordLength))


def pickleFile(self: SparkContext, name: str, minPartitions: int | None = None) -> RDD[Any]:
    """The records that `saveAsPickleFile` wrote, with a partition for each file."""
    return _from_files(self, name, splits.one_each, readers.read_pickled)
