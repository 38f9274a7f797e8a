"""The first operators of stages: scans, ranges and rows of constants."""

from ...api.engine.recipes import share
from ...api.rdd import RDD
from ...configs import sql_table as sql
from .. import plans
from ..optimizer.estimates import estimate, estimated_bytes
from ..predicates import all_of
from ..sources.source import Readable
from .exchanges import Exchanges
from .operators import Fragment, Input, Reads


def fragment_of(leaf: plans.Leaf, exchanges: Exchanges, *, free: bool) -> Fragment:
    """A leaf, in as many partitions as its size calls for. If `free`, no result shows how many."""
    capacity = exchanges.capacity
    asked = capacity.settings.get(sql.LEAF_PARALLELISM)
    if isinstance(leaf, plans.Scan):
        return _scan(leaf, exchanges, free and not asked)
    if isinstance(leaf, plans.Range):
        return _range(
            leaf, leaf.partitions or asked or capacity.partitions_for(estimated_bytes(leaf))
        )
    assert isinstance(leaf, plans.Values)
    count = min(asked or 1, len(leaf.rows))
    if count <= 1:
        return Fragment(leaf, 1)
    parts = [
        Fragment(leaf.changed(rows=leaf.rows[slice(*share(len(leaf.rows), count, n))]), 1)
        for n in range(count)
    ]
    rdd = exchanges.stages.context.union([exchanges.stages.batches(part) for part in parts])
    return exchanges.pipelined([], rdd, leaf.columns, "LocalTableScan", estimate(leaf))


def _scan(scan: plans.Scan, exchanges: Exchanges, free: bool) -> Fragment:
    source = scan.source
    assert isinstance(source, Readable)
    read = source.read(scan, exchanges)
    if scan.watch and exchanges.run:
        read = read._replace(feed=scan.watch(read.feed))
    count = len(read.feed) if isinstance(read.feed, tuple) else read.feed.getNumPartitions()
    if (
        count > 1
        and free
        and exchanges.capacity.width == 1
        and source.is_stored
        and not read.is_one_core
        and isinstance(read.feed, RDD)
    ):
        # One task with all the cores needs no exchange after it.
        read, count = read._replace(feed=read.feed.coalesce(1)), 1
    if not count:
        return Fragment(plans.Values(scan.columns, ()), 1)
    label = f"{source.describe()} [{', '.join(column.name for column in scan.columns)}]{read.note}"
    if scan.filters:
        label += f" PushedFilters: [{', '.join(condition.text for condition in scan.filters)}]"
    identity = read.feed if isinstance(read.feed, tuple) else (source, scan.positions, count)
    leaf = Input(
        scan.columns,
        read.feed,
        Reads(count),
        label,
        identity,
        read.sources,
        read.size,
        read.repeatable,
        is_scan=True,
    )
    leaf.expecting(estimate(scan.changed(filters=())))
    if not scan.filters:
        return Fragment(leaf, count)
    filtered = plans.Filter(all_of(scan.filters), leaf)
    filtered.memo("estimate", lambda: estimate(scan))
    return Fragment(filtered, count)


def _range(leaf: plans.Range, count: int) -> Fragment:
    numbers, total = (
        leaf.numbers,
        int(max(-(-(leaf.numbers.stop - leaf.numbers.start) // leaf.numbers.step), 0)),
    )
    texts = []
    for partition in range(count):
        start, end = (
            numbers.start + numbers.step * place for place in share(total, count, partition)
        )
        end = numbers.stop if partition == count - 1 else end
        texts.append(f"(SELECT range AS c0 FROM range({start}, {end}, {numbers.step}))")
    label = f"Range ({numbers.start}, {numbers.stop}, step={numbers.step}, splits={count})"
    return Fragment(
        Input(
            leaf.columns, tuple(texts), Reads(count), label, tuple(texts), size=8 * total
        ).expecting(estimate(leaf)),
        count,
    )
