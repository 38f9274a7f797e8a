"""The choice between the five ways to join, made again once a side's real size is known."""

import statistics
from collections.abc import Sequence

from ...configs import sql_table as sql
from .. import plans
from ..execution.recipes import Slice
from ..expressions import SortKey, alias
from ..optimizer.estimates import estimate, estimated_bytes
from ..predicates import all_of, compare, conjuncts, join_keys
from ..syntax import JoinKind
from .cluster import merged_runs
from .exchanges import Exchanges, Written, sort_key_bytes, with_columns
from .operators import (
    Fragment,
    Hashed,
    Input,
    Reads,
    Strategy,
    input_bytes,
    is_repeatable,
    labelled,
)

LEFT, RIGHT = 0, 1
# The kinds in which a side's unmatched rows are dropped, so that each task may have a copy of it.
_COPYABLE = {
    LEFT: {JoinKind.INNER, JoinKind.RIGHT},
    RIGHT: {
        JoinKind.INNER,
        JoinKind.LEFT,
        JoinKind.SEMI,
        JoinKind.ANTI,
        JoinKind.MARK,
        JoinKind.IN_MARK,
    },
}
# A side that reads less than this is computed in each task, which is cheaper than a stage.
_RECOMPUTED_BYTES = 8 << 20
# An estimate that is this far off is not acted on.
_BROADCAST_SLACK = 4
# A hash table spills well until it is this many times a task's memory; a merge needs next to none.
_SORT_MERGE_FACTOR = 4
# A runtime filter is built from a side with at most this share of the other's rows.
_FILTER_SHARE = 0.25
_MAX_FILTER_ROWS = 8_000_000


class JoinPlanner:
    """Plans one join, whose sides have been planned."""

    def __init__(
        self, exchanges: Exchanges, join: plans.Join, left: Fragment, right: Fragment
    ) -> None:
        self._exchanges = exchanges
        self._settings = exchanges.settings
        self._threshold = self._settings[sql.BROADCAST_THRESHOLD]
        keys, others = join_keys(conjuncts(join.condition), left.plan.ids, right.plan.ids)
        # As columns, keys are computed once, and DuckDB sees plain equalities.
        left, ours = with_columns(left, [key.left for key in keys])
        right, theirs = with_columns(right, [key.right for key in keys])
        self._operators = [key.operator for key in keys]
        conditions = [*map(compare, self._operators, ours, theirs), *others]
        self._output = join.output
        self._join = join.changed(condition=all_of(conditions) if conditions else None)
        self._sides = [left, right]
        self._keys = [ours, theirs]

    def plan(self) -> Fragment:
        """The joined fragment."""
        joined = self._choose()
        if joined.plan.output == self._output:
            return joined
        return joined.then(plans.Project(self._output, joined.plan))

    def _choose(self) -> Fragment:
        hints, kind = self._join.hints, self._join.kind
        copyable = sorted(
            (side for side in (RIGHT, LEFT) if kind in _COPYABLE[side]), key=self._size
        )
        for side in copyable:
            if hints[side] == "BROADCAST" or kind is JoinKind.IN_MARK:
                return self._broadcast(side, self._copied(side))
        if "SHUFFLE_REPLICATE_NL" in hints and kind is JoinKind.INNER:
            return self._cartesian()
        small = [side for side in copyable if self._size(side) <= self._threshold]
        if not self._operators:
            if not small and kind is JoinKind.INNER:
                return self._cartesian()
            if copyable:
                return self._broadcast(copyable[0], self._copied(copyable[0]))
            return self._joined(
                Strategy.NESTED_LOOP, [self._exchanges.gather(side) for side in self._sides]
            )
        if "MERGE" in hints or "SHUFFLE_HASH" in hints:
            return self._shuffled(
                Strategy.SORT_MERGE if "MERGE" in hints else Strategy.SHUFFLE_HASH, []
            )
        if small and self._pays_to_copy(small[0]) and (copy := self._copied_if_small(small[0])):
            return self._broadcast(small[0], copy)
        capacity = self._exchanges.capacity
        table_bytes = min(map(self._size, (LEFT, RIGHT))) / capacity.buckets_for(
            self._size(LEFT) + self._size(RIGHT)
        )
        merge = (
            self._settings[sql.PREFER_SORT_MERGE]
            or table_bytes > _SORT_MERGE_FACTOR * capacity.task_bytes
        )
        return self._shuffled(Strategy.SORT_MERGE if merge else Strategy.SHUFFLE_HASH, copyable)

    def _size(self, side: int) -> float:
        return estimated_bytes(self._sides[side].plan)

    def _pays_to_copy(self, side: int) -> bool:
        """Each task builds the whole table, so it must be the smaller side."""
        other = self._sides[1 - side]
        return other.partitions == 1 or self._size(side) <= max(
            self._size(1 - side), _RECOMPUTED_BYTES
        )

    def _is_at_hand(self, side: int) -> bool:
        """Whether each task can compute the whole of a side for itself."""
        own, other = self._sides[side], self._sides[1 - side]
        cheap = input_bytes(own.plan) <= _RECOMPUTED_BYTES and is_repeatable(own.plan)
        return own.partitions == 1 and (
            other.partitions == 1 or cheap or (isinstance(own.plan, Input) and own.plan.repeatable)
        )

    def _copied(self, side: int) -> Fragment:
        if self._is_at_hand(side):
            return self._sides[side]
        return self._exchanges.whole(
            self._exchanges.write(self._sides[side], None, 1, "BroadcastExchange")
        )

    def _copied_if_small(self, side: int) -> Fragment | None:
        if self._is_at_hand(side):
            return self._sides[side]
        written = self._exchanges.write(self._sides[side], None, 1, "BroadcastExchange")
        if written.bytes <= _BROADCAST_SLACK * self._threshold:
            return self._exchanges.whole(written)
        self._sides[side] = self._exchanges.by_map(
            written._replace(label="Exchange too large to broadcast")
        )
        return None

    def _broadcast(self, side: int, copy: Fragment) -> Fragment:
        sides = list(self._sides)
        sides[side] = copy
        strategy = Strategy.BROADCAST_HASH if self._operators else Strategy.NESTED_LOOP
        joined = self._joined(strategy, sides, f", Build{'Right' if side else 'Left'}")
        return joined._replace(partitions=sides[1 - side].partitions, hashed=sides[1 - side].hashed)

    def _joined(self, strategy: Strategy, sides: Sequence[Fragment], note: str = "") -> Fragment:
        join = self._join.with_children([side.plan for side in sides])
        return Fragment(
            labelled(join, f"{strategy.value} {join.kind.value}{note}"), sides[LEFT].partitions
        )

    def _cartesian(self) -> Fragment:
        """One task for each pair of partitions."""
        exchanges, sides = self._exchanges, list(self._sides)
        if max(side.partitions for side in sides) > 1:
            sides = [
                exchanges.by_map(exchanges.write(side, None, 1, "Exchange for each pair"))
                for side in sides
            ]
            left = sides[LEFT].plan
            assert isinstance(left, Input)
            slower = left.changed(reads=Reads(sides[LEFT].partitions, sides[RIGHT].partitions))
            sides[LEFT] = sides[LEFT]._replace(plan=slower.expecting(estimate(left)))
        return self._joined(Strategy.CARTESIAN, sides)._replace(
            partitions=sides[LEFT].partitions * sides[RIGHT].partitions
        )

    def _shuffled(self, strategy: Strategy, copyable: Sequence[int]) -> Fragment:
        exchanges, sides = self._exchanges, self._sides
        if max(side.partitions for side in sides) == 1 and not exchanges.capacity.always_exchanges:
            return self._partition_wise(strategy, sides, None)
        first = min((LEFT, RIGHT), key=self._size)
        second = 1 - first
        for side in (second, first):
            if aligned := self._aligned_with(side):
                return self._partition_wise(strategy, *aligned)
        buckets = exchanges.capacity.buckets_for(self._size(LEFT) + self._size(RIGHT))
        written = {first: exchanges.write_hashed(sides[first], self._keys[first], buckets)}
        if exchanges.adaptive and first in copyable and written[first].bytes <= self._threshold:
            whole = exchanges.whole(written[first], " read as a broadcast")
            sides[first] = whole
            if self._pays_to_copy(first):
                return self._broadcast(first, whole)
        written[second] = exchanges.write_hashed(
            self._filtered(second, written[first]), self._keys[second], buckets
        )
        both = [written[LEFT], written[RIGHT]]
        runs = exchanges.runs(*both)
        if exchanges.adaptive and (slices := self._split_skew(both, runs)):
            return self._partition_wise(
                strategy,
                [
                    exchanges.read(w, s, " with skewed partitions split")
                    for w, s in zip(both, slices, strict=True)
                ],
                None,
            )
        hashed = Hashed(tuple([frozenset[int]()] * len(self._operators)), buckets, runs)
        return self._partition_wise(
            strategy,
            [exchanges.read_runs(each, runs) for each in both],
            (hashed, range(len(self._operators))),
        )

    def _aligned_with(
        self, side: int
    ) -> tuple[list[Fragment], tuple[Hashed, Sequence[int]]] | None:
        """If one side is partitioned by some of the keys already, only the other has to move."""
        hashed = self._sides[side].hashed
        if hashed is None or (len(hashed.runs) == 1 and self._sides[1 - side].partitions > 1):
            return None
        ids = [key.id for key in self._keys[side]]
        chosen = [next((n for n, own in enumerate(ids) if own in key), -1) for key in hashed.keys]
        if -1 in chosen:
            return None
        other, keys = self._sides[1 - side], [self._keys[1 - side][n] for n in chosen]
        theirs = other.hashed
        in_place = (
            theirs
            and theirs[1:] == hashed[1:]
            and len(theirs.keys) == len(keys)
            and all(k.id in t for k, t in zip(keys, theirs.keys, strict=True))
        )
        if not in_place:
            other = self._exchanges.read_runs(
                self._exchanges.write_hashed(other, keys, hashed.buckets), hashed.runs
            )
        return [other, self._sides[side]] if side else [self._sides[side], other], (hashed, chosen)

    def _filtered(self, side: int, other: Written) -> Fragment:
        """A side without the rows whose keys the other lacks, so that they are not shuffled."""
        fragment, exchanges = self._sides[side], self._exchanges
        droppable = self._join.kind in _COPYABLE[side] or self._join.kind is JoinKind.SEMI
        worthwhile = other.rows <= min(
            _FILTER_SHARE * estimate(fragment.plan).rows, _MAX_FILTER_ROWS
        )
        selective = any(
            other.rows <= _FILTER_SHARE * 2 * estimate(fragment.plan).distinct(key)
            for key in self._keys[side]
        )
        if not (droppable and worthwhile and selective and self._settings[sql.RUNTIME_FILTERS]):
            return fragment
        stored = exchanges.by_map(other)
        copies = [alias(key) for key in self._keys[1 - side]]
        keys = exchanges.whole(
            exchanges.write(
                stored.then(plans.Project(tuple(copies), stored.plan)), None, 1, "BroadcastExchange"
            )
        )
        condition = all_of(
            map(compare, self._operators, self._keys[side], [each.attribute for each in copies])
        )
        return fragment._replace(
            plan=labelled(
                plans.Join(fragment.plan, keys.plan, JoinKind.SEMI, condition), "RuntimeFilter"
            )
        )

    def _split_skew(
        self, sides: Sequence[Written], runs: Sequence[range]
    ) -> list[list[Slice]] | None:
        """A run far larger than the others is shared out by map task; its partner is copied."""
        settings, capacity = self._settings, self._exchanges.capacity
        if not settings[sql.SKEW_JOIN]:
            return None
        slices: list[list[Slice]] = [[], []]
        for run in runs:
            parts = [[Slice(run, range(side.source.partitions))] for side in sides]
            for number, side in enumerate(sides):
                assert side.sizes is not None
                sizes = side.sizes.by_bucket()
                limit = max(
                    settings[sql.SKEW_BYTES],
                    settings[sql.SKEW_FACTOR] * statistics.median_low(sizes),
                )
                if (
                    self._join.kind in _COPYABLE[1 - number]
                    and max(sizes[bucket] for bucket in run) > limit
                ):
                    by_map = [sum(own[bucket] for bucket in run) for own in side.sizes.by_map]
                    target = min(capacity.target_bytes(sum(sizes)), sum(by_map) / 2)
                    parts[number] = [Slice(run, maps) for maps in merged_runs(by_map, target)]
            slices[LEFT] += [ours for ours in parts[LEFT] for _ in parts[RIGHT]]
            slices[RIGHT] += parts[RIGHT] * len(parts[LEFT])
        return slices if len(slices[LEFT]) > len(runs) else None

    def _partition_wise(
        self,
        strategy: Strategy,
        sides: Sequence[Fragment],
        placed: tuple[Hashed, Sequence[int]] | None,
    ) -> Fragment:
        joined = (
            self._merged(sides)
            if strategy is Strategy.SORT_MERGE
            else self._joined(strategy, sides)
        )
        if placed is None or self._join.kind is JoinKind.FULL:
            return joined
        # A side that is padded with nulls no longer says where a row is.
        hashed, chosen = placed
        trusted = {JoinKind.INNER: (LEFT, RIGHT), JoinKind.RIGHT: (RIGHT,)}.get(
            self._join.kind, (LEFT,)
        )
        return joined._replace(
            hashed=hashed._replace(
                keys=tuple([frozenset(self._keys[side][n].id for side in trusted) for n in chosen])
            )
        )

    def _merged(self, sides: Sequence[Fragment]) -> Fragment:
        """Each side is sorted, and the two are then joined one range of keys at a time."""
        ordered = []
        for side, keys in zip(sides, self._keys, strict=True):
            keyed, (key,) = with_columns(side, [sort_key_bytes([SortKey(each) for each in keys])])
            order = SortKey(key, text=", ".join(f"{each.text} ASC NULLS FIRST" for each in keys))
            ordered.append(keyed.then(plans.Sort((order,), keyed.plan, total=False)))
        join = self._joined(Strategy.SORT_MERGE, sides).plan
        rdd = self._exchanges.stages.merge_joined(join, ordered)
        label = (
            f"{Strategy.SORT_MERGE.value} {self._join.kind.value}, "
            f"{self._join.condition.text if self._join.condition else ''}"
        )
        return self._exchanges.pipelined(ordered, rdd, join.output, label, estimate(join))
