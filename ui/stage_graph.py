"""The graph of the RDDs in one stage, as a user would draw it."""

from collections.abc import Sequence

from ..scheduler.dag import DAGScheduler
from ..scheduler.graph import Dataset, pipelined
from .records import Rdd

MAX_RDDS = 60


def graph_of(datasets: Sequence[Dataset], scheduler: DAGScheduler) -> tuple[Rdd, ...]:
    """The RDDs of a stage's datasets, which are in the order of their ids.

    One call may make several RDDs in a row. They are drawn as the last, which the caller holds.
    """
    stage_of = scheduler.stages.shuffles
    computed = None
    if any(dataset.cache for dataset in datasets):
        computed = {each.id for each in pipelined(datasets[-1], scheduler.blocks.is_complete)}
    nodes: dict[int, Rdd] = {}
    last_of: dict[int, int] = {}
    for dataset in datasets[-MAX_RDDS:]:
        parents = tuple([last_of[each.id] for each in dataset.parents if each.id in last_of])
        reads = tuple([stage_of[s.id].stage_id for s in dataset.shuffles if s.id in stage_of])
        count, runs = dataset.partition_count, computed is None or dataset.id in computed
        for rdd_id, site in dataset.rdds[-MAX_RDDS:]:
            if len(parents) == 1:
                parent = nodes[parents[0]]
                if parent.site == site and parent.cache_id is None:
                    parents, reads = parent.parents, parent.reads_stages + reads
            nodes[rdd_id] = Rdd(rdd_id, site, count, parents, reads, None, runs)
            parents, reads = (rdd_id,), ()
        if parents:
            last_of[dataset.id] = parents[0]
            if cache := dataset.cache:
                nodes[parents[0]] = nodes[parents[0]]._replace(cache_id=cache.id)
    return _nearest(nodes, last_of[datasets[-1].id])


def _nearest(nodes: dict[int, Rdd], root: int) -> tuple[Rdd, ...]:
    """The last `MAX_RDDS` of the nodes that lead to the root."""
    wanted = {root}
    kept: list[Rdd] = []
    for rdd_id in sorted(nodes, reverse=True):
        if rdd_id in wanted:
            if len(kept) == MAX_RDDS:
                kept = [
                    each._replace(parents=tuple([p for p in each.parents if p > rdd_id]))
                    for each in kept
                ]
                break
            kept.append(nodes[rdd_id])
            wanted.update(kept[-1].parents)
    return tuple(kept[::-1])
