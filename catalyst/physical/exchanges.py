"""Exchanges: a stage's output is written in buckets, measured, and read by the next stage."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ...api.rdd import RDD
from ...configs import sql_table as sql
from .. import plans
from ..codegen.values import render_literal
from ..execution.recipes import Slice
from ..execution.stages import Sizes, Stages
from ..expressions import Attribute, Call, Expr, Literal, SortKey, alias, new_column
from ..optimizer.estimates import Estimate, estimate, estimated_bytes
from ..types import BINARY, BOOLEAN, INT, LONG
from .cluster import Capacity, merged_runs
from .operators import Fragment, Hashed, Input, Reads, input_bytes, is_repeatable

_SAMPLES_PER_BUCKET = 100


class Written(NamedTuple):
    """The output of a stage.

    `sizes` is known once it has run, which adaptive execution does at once.
    """

    source: Fragment
    shuffle: Any
    buckets: int
    label: str
    sizes: Sizes | None

    @property
    def bytes(self) -> float:
        """Its size, measured or estimated."""
        return sum(self.sizes.by_bucket()) if self.sizes else estimated_bytes(self.source.plan)

    @property
    def rows(self) -> float:
        """Its rows, counted or estimated."""
        return self.sizes.rows if self.sizes else estimate(self.source.plan).rows


def sort_key_bytes(keys: Sequence[SortKey]) -> Expr:
    """Bytes that compare as the keys do."""
    template = ", ".join(f"{{{position}}}, '{key.direction}'" for position, key in enumerate(keys))
    return Call(
        "sort_key",
        tuple([key.child for key in keys]),
        BINARY,
        False,
        # Without the text, DuckDB gives a BIGINT for keys that fit in one.
        f"create_sort_key({template}, ''::VARCHAR, 'ASC NULLS FIRST')",
    )


def with_columns(fragment: Fragment, exprs: Sequence[Expr]) -> tuple[Fragment, list[Attribute]]:
    """A fragment that has some expressions as columns too."""
    named = [expr if isinstance(expr, Attribute) else alias(expr) for expr in exprs]
    if computed := [each for each in named if not isinstance(each, Attribute)]:
        fragment = fragment._replace(
            plan=plans.Project((*fragment.plan.output, *computed), fragment.plan)
        )
    return fragment, [each.attribute for each in named]


class Exchanges:
    """With `run` false, as for `explain`, nothing is run and estimates stand in for sizes."""

    def __init__(self, stages: Stages, capacity: Capacity, *, run: bool) -> None:
        self.stages = stages
        self.capacity = capacity
        self.settings = capacity.settings
        self.run = run
        self.adaptive = run and self.settings[sql.ADAPTIVE]
        self._known: dict[Hashable, tuple[Any, Sizes | None]] = {}

    def sized_by(self, capacity: Capacity) -> "Exchanges":
        """The same query's exchanges, with partitions of other sizes."""
        other = copy.copy(self)
        other.capacity = capacity
        return other

    def write(
        self,
        fragment: Fragment,
        bucket: Expr | None,
        buckets: int,
        label: str,
        *,
        measure: bool = False,
    ) -> Written:
        """End a stage. `bucket` says where each row goes, unless there is only one."""
        stage = self.stages.shuffle_stage(fragment, bucket if buckets > 1 else None, buckets)
        reused = self.settings[sql.EXCHANGE_REUSE] and stage.identity in self._known
        shuffle, sizes = self._known[stage.identity] if reused else (stage.create(), None)
        if sizes is None and self.run and (measure or self.adaptive):
            sizes = self.stages.measure(shuffle)
        self._known[stage.identity] = shuffle, sizes
        return Written(fragment, shuffle, buckets, f"Reused{label}" if reused else label, sizes)

    def read(self, written: Written, partitions: Sequence[Slice], note: str = "") -> Fragment:
        """Start a stage. Each of its partitions is some buckets of some map tasks."""
        source = written.source.plan
        rdd = self.stages.shuffled(written.shuffle, written.buckets, partitions, source.output)
        identity = (written.shuffle.id, tuple(partitions))
        leaf = Input(
            source.output,
            rdd,
            Reads(len(partitions)),
            written.label + note,
            identity,
            (source,),
            written.bytes,
        )
        return Fragment(
            leaf.expecting(Estimate(written.rows, estimate(source).columns)), len(partitions)
        )

    def whole(self, written: Written, note: str = "") -> Fragment:
        """All the rows in one partition, in the order of the map tasks."""
        return self.read(
            written, [Slice(range(written.buckets), range(written.source.partitions))], note
        )

    def by_map(self, written: Written) -> Fragment:
        """The rows in the partitions in which they were written."""
        return self.read(
            written,
            [
                Slice(range(written.buckets), range(n, n + 1))
                for n in range(written.source.partitions)
            ],
        )

    def gather(self, fragment: Fragment) -> Fragment:
        """A fragment in one partition."""
        return (
            fragment
            if fragment.partitions == 1
            else self.whole(self.write(fragment, None, 1, "Exchange SinglePartition"))
        )

    def write_hashed(self, fragment: Fragment, keys: Sequence[Expr], buckets: int) -> Written:
        """End a stage with rows that have equal keys in the same bucket."""
        listed = ", ".join(f"{{{position}}}" for position in range(len(keys)))
        bucket = Call(
            "bucket", tuple(keys), INT, False, f"CAST(hash({listed}) % {buckets} AS INTEGER)"
        )
        return self.write(
            fragment,
            bucket,
            buckets,
            f"Exchange hashpartitioning({', '.join(key.text for key in keys)}, {buckets})",
        )

    def runs(self, *sides: Written) -> tuple[range, ...]:
        """Which buckets each task of the next stage reads."""
        measured = [side.sizes.by_bucket() for side in sides if side.sizes]
        if len(measured) < len(sides) or not (
            self.adaptive and self.settings[sql.COALESCE_PARTITIONS]
        ):
            return tuple([range(bucket, bucket + 1) for bucket in range(sides[0].buckets)])
        sizes = [sum(same) for same in zip(*measured, strict=True)]
        return merged_runs(sizes, self.capacity.target_bytes(sum(sizes)))

    def read_runs(
        self, written: Written, runs: Sequence[range], keys: Sequence[Expr] = ()
    ) -> Fragment:
        """One partition for each run of buckets."""
        note = f" coalesced to {len(runs)}" if len(runs) < written.buckets else ""
        fragment = self.read(
            written, [Slice(run, range(written.source.partitions)) for run in runs], note
        )
        if keys and all(isinstance(key, Attribute) for key in keys):
            return fragment._replace(
                hashed=Hashed(tuple([key.references for key in keys]), written.buckets, tuple(runs))
            )
        return fragment

    def clustered(
        self, fragment: Fragment, keys: Sequence[Expr], count: int | None = None
    ) -> Fragment:
        """A fragment in which rows with equal keys are together.

        With a count, in exactly so many partitions.
        """
        written = self.write_hashed(
            fragment, keys, count or self.capacity.buckets_for(estimated_bytes(fragment.plan))
        )
        return self.read_runs(written, _each(count) if count else self.runs(written), keys)

    def dealt(self, fragment: Fragment, count: int) -> Fragment:
        """The rows in turn, each map task starting at a partition of its own."""
        ordinal = new_column("ordinal", LONG, False)
        numbered = fragment.then(plans.Numbered(ordinal, fragment.plan)) if count > 1 else fragment
        bucket = Call(
            "bucket",
            (ordinal,),
            INT,
            False,
            f"CAST((({{0}} >> 33) + ({{0}} & 8589934591)) % {count} AS INTEGER)",
        )
        result = self.read_runs(
            self.write(numbered, bucket, count, f"Exchange RoundRobinPartitioning({count})"),
            _each(count),
        )
        return result.then(plans.Project(fragment.plan.output, result.plan))

    def ranged(
        self, fragment: Fragment, keys: Sequence[SortKey], count: int | None = None
    ) -> Fragment:
        """Partitions that follow one another in the order of the keys.

        The input is computed once.
        """
        label = f"Exchange rangepartitioning({', '.join(key.text for key in keys)}"
        stored = self.write(fragment, None, 1, "Exchange sampled", measure=True)
        buckets = count or self.capacity.buckets_for(stored.bytes)
        if (
            not count
            and self.adaptive
            and self.settings[sql.COALESCE_PARTITIONS]
            and stored.bytes <= self.capacity.target_bytes(stored.bytes)
        ):
            return self.whole(stored._replace(label=f"{label}, {buckets})"), " coalesced to 1")
        source, key = self.by_map(stored), sort_key_bytes(keys)
        bounds = self._bounds(source, key, stored.rows, buckets) if self.run and buckets > 1 else []
        source, (column,) = with_columns(source, [key])
        bucket = Call("bucket", (column,), INT, False, _search(bounds, 0, len(bounds)))
        written = self.write(source, bucket, buckets, f"{label}, {buckets})")
        result = self.read_runs(written, _each(count) if count else self.runs(written))
        return result.then(plans.Project(fragment.plan.output, result.plan))

    def _bounds(self, source: Fragment, key: Expr, rows: float, buckets: int) -> list[bytes]:
        share = min(_SAMPLES_PER_BUCKET * buckets / max(rows, 1), 1)
        sampled = plans.Filter(
            Call("sample", (), BOOLEAN, False, f"random() < {share!r}"), source.plan
        )
        table = self.stages.collect(source._replace(plan=plans.Project((alias(key),), sampled)))
        sample = sorted(table.column(0).to_pylist())
        return (
            [sample[len(sample) * number // buckets] for number in range(1, buckets)]
            if sample
            else []
        )

    def pipelined(
        self,
        fragments: Sequence[Fragment],
        rdd: "RDD[Any]",
        columns: Sequence[Attribute],
        label: str,
        known: Estimate,
    ) -> Fragment:
        """Start a statement on the batches of an RDD that runs in the same tasks."""
        count, sources = rdd.getNumPartitions(), tuple([fragment.plan for fragment in fragments])
        size = sum(input_bytes(source) for source in sources)
        leaf = Input(
            tuple(columns),
            rdd,
            Reads(count),
            label,
            object(),
            sources,
            size,
            all(map(is_repeatable, sources)),
        )
        return Fragment(leaf.expecting(known), count)


def _each(count: int) -> tuple[range, ...]:
    return tuple([range(bucket, bucket + 1) for bucket in range(count)])


def _search(bounds: Sequence[bytes], low: int, high: int) -> str:
    """A template that finds, by halving, how many of the bounds are not above `{0}`."""
    if low == high:
        return str(low)
    middle = (low + high) // 2
    bound = render_literal(Literal(bounds[middle], BINARY))
    return (
        f"CASE WHEN {{0}} < {bound} THEN {_search(bounds, low, middle)} ELSE "
        f"{_search(bounds, middle + 1, high)} END"
    )
