"""From an optimized plan to stages.

Each operator says how its input must be partitioned, and an exchange is put in only where the
input is not. With adaptive execution an exchange is run as soon as it is planned, so everything
above it is planned from its real size.
"""

from ...configs import sql_table as sql
from .. import plans
from ..errors import SparkRuntimeException
from ..expressions import Alias, Attribute, Expr, Named, SortKey, WindowCall, references_of
from ..optimizer.estimates import Estimate, estimate, estimated_bytes
from ..phases import call_of, split_phases
from ..plans import Plan
from . import leaves
from .exchanges import Exchanges, Written, with_columns
from .joins import JoinPlanner
from .operators import Fragment, Hashed, labelled
from .python import python_fragment

# DuckDB's time to plan a statement grows faster than the statement's depth.
_MAX_LEVELS = 100
# So few rows are read sooner by one task, which stops when it has them, than by one for each split.
_FEW_ROWS = 100_000


class Planner:
    """Plans one query."""

    def __init__(self, exchanges: Exchanges, query: Plan) -> None:
        if any(isinstance(plan, plans.Python) for plan in query.walk()):
            exchanges.capacity = exchanges.capacity.for_python(exchanges.stages.cores)
        self._query = query
        self._free = _freely_partitioned(query)
        self._exchanges = exchanges
        self._capacity = exchanges.capacity
        self._stages = exchanges.stages
        self._levels: dict[object, Written] = {}

    def last_stage(self) -> Fragment:
        """The stage that gives the query's rows."""
        return self.plan(self._query)

    def plan(self, plan: Plan) -> Fragment:
        """The last stage of a part of the query."""
        fragment = self._plan(plan)
        if _depth(fragment.plan) < _MAX_LEVELS:
            return fragment
        rdd = self._stages.batches(fragment)
        cut = self._exchanges.pipelined(
            [fragment], rdd, fragment.plan.output, "NextStatement", estimate(fragment.plan)
        )
        return cut._replace(hashed=fragment.hashed)

    def _plan(self, plan: Plan) -> Fragment:
        match plan:
            case plans.Project():
                child = self.plan(plan.child)
                return child.then(plan)._replace(hashed=_renamed(child.hashed, plan.items))
            case plans.Filter() | plans.Generate() | plans.Numbered():
                return self.plan(plan.child).then(plan)
            case plans.Join():
                return JoinPlanner(
                    self._exchanges, plan, self.plan(plan.left), self.plan(plan.right)
                ).plan()
            case plans.Aggregate():
                return self._aggregate(plan, self.plan(plan.child))
            case plans.Window():
                return self._window(plan, self.plan(plan.child))
            case plans.Python():
                return self._python(plan, self.plan(plan.child))
            case plans.Sort():
                child = self.plan(plan.child)
                in_place = not plan.total or self._is_whole(child)
                return (child if in_place else self._exchanges.ranged(child, plan.keys)).then(plan)
            case plans.Limit():
                return self._limit(plan)
            case plans.Union():
                return self._union(plan, [self.plan(each) for each in plan.inputs])
            case plans.Repartition():
                return self._repartition(plan, self.plan(plan.child))
            case plans.Recursion():
                return self._recursion(plan)
            case plans.PreviousLevel():
                level = self._exchanges.by_map(self._levels[plan.token])
                return level.then(
                    plans.Project(tuple(map(Alias, level.plan.output, plan.output)), level.plan)
                )
        assert isinstance(plan, plans.Leaf)
        return leaves.fragment_of(plan, self._exchanges, free=plan in self._free)

    def _is_whole(self, fragment: Fragment) -> bool:
        return fragment.partitions == 1 and not self._capacity.always_exchanges

    def _clusters(self, fragment: Fragment, keys: list[Expr]) -> bool:
        if not keys:
            return fragment.partitions == 1
        columns = references_of(key for key in keys if isinstance(key, Attribute))
        return self._is_whole(fragment) or bool(
            fragment.hashed and fragment.hashed.clusters(columns)
        )

    def _together(self, fragment: Fragment, keys: list[Expr]) -> Fragment:
        if self._clusters(fragment, keys):
            return fragment
        return (
            self._exchanges.clustered(fragment, keys) if keys else self._exchanges.gather(fragment)
        )

    def _aggregate(self, plan: plans.Aggregate, child: Fragment) -> Fragment:
        values = [key.child if isinstance(key, Alias) else key for key in plan.keys]
        if self._clusters(child, values):
            return child.then(plan)._replace(hashed=_renamed(child.hashed, plan.keys))
        columns = [key.attribute for key in plan.keys]
        if phases := split_phases(plan.aggregates):
            partial = labelled(
                plans.Aggregate(plan.keys, phases[0], child.plan), "HashAggregate partial"
            )
            aggregates = phases[1]
        else:
            # The rows themselves have to travel; each only once, if the aggregates ignore repeats.
            used = references_of(plan.aggregates) - references_of(columns)
            items = (*plan.keys, *[column for column in child.plan.output if column.id in used])
            calls = list(map(call_of, plan.aggregates))
            once = items and all(call.distinct or call.function in ("min", "max") for call in calls)
            partial = (
                plans.Aggregate(items, (), child.plan) if once else plans.Project(items, child.plan)
            )
            aggregates = plan.aggregates
        together = self._together(Fragment(partial, child.partitions), list(columns))
        return together.then(
            labelled(
                plans.Aggregate(tuple(columns), aggregates, together.plan), "HashAggregate final"
            )
        )

    def _window(self, plan: plans.Window, child: Fragment) -> Fragment:
        windows = [call.child for call in plan.calls if isinstance(call.child, WindowCall)]
        # DuckDB refuses a guard in a window's keys, so they are computed first.
        keys = list(
            {
                key: None
                for w in windows
                for key in (*w.partition, *[each.child for each in w.order])
            }
        )
        child, columns = with_columns(child, keys)
        column_of: dict[Expr, Expr] = dict(zip(keys, columns, strict=True))
        together = self._together(child, [column_of[key] for key in windows[0].partition])
        result = together.then(plan.map_expressions(lambda call: call.rewrite(column_of.get)))
        return (
            result
            if result.plan.output == plan.output
            else result.then(plans.Project(plan.output, result.plan))
        )

    def _python(self, plan: plans.Python, child: Fragment) -> Fragment:
        capacity, size = self._capacity.for_groups(), estimated_bytes(child.plan)
        wanted = max(capacity.partitions_for(size), size / capacity.advisory_bytes)
        if plan.keys and (child.partitions < wanted or not self._clusters(child, list(plan.keys))):
            child = self._exchanges.sized_by(capacity).clustered(child, plan.keys)
        elif plan.grouped:
            child = self._together(child, list(plan.keys))
        return python_fragment(plan, child, self._exchanges)

    def _limit(self, plan: plans.Limit) -> Fragment:
        """Each task keeps only what could be wanted; under a sort, that is a top-k."""
        sort = (
            plan.child
            if isinstance(plan.child, plans.Sort) and plan.child.total and plan.count is not None
            else None
        )
        child = self.plan(sort.child if sort else plan.child)
        if _wants_first_rows(plan):
            child = self._repartition(plans.Repartition(1, (), plan.child, shuffle=False), child)
        if child.partitions > 1 and plan.count is not None:
            child = child.then(sort) if sort else child
            child = child.then(
                labelled(plans.Limit(plan.count + plan.offset, child.plan), "LocalLimit")
            )
        child = self._exchanges.gather(child)
        return (
            child.then(sort).then(labelled(plan, "TakeOrderedAndProject"))
            if sort
            else child.then(plan)
        )

    def _union(self, plan: plans.Union, inputs: list[Fragment]) -> Fragment:
        whole = plan.with_children([each.plan for each in inputs])
        if all(each.partitions == 1 for each in inputs):
            return Fragment(whole, 1)
        rdd = self._stages.context.union([self._stages.batches(each) for each in inputs])
        return self._exchanges.pipelined(inputs, rdd, plan.columns, "Union", estimate(whole))

    def _repartition(self, plan: plans.Repartition, child: Fragment) -> Fragment:
        exchanges = self._exchanges
        if not plan.shuffle:
            assert plan.count is not None
            if child.partitions <= plan.count:
                return child
            rdd = self._stages.batches(child).coalesce(plan.count)
            return exchanges.pipelined(
                [child], rdd, child.plan.output, f"Coalesce {plan.count}", estimate(child.plan)
            )
        if ranges := [key for key in plan.keys if isinstance(key, SortKey)]:
            return exchanges.ranged(child, ranges, plan.count)
        if plan.keys:
            return exchanges.clustered(child, plan.keys, plan.count)
        return exchanges.dealt(
            child, plan.count or self._capacity.partitions_for(estimated_bytes(child.plan))
        )

    def _recursion(self, plan: plans.Recursion) -> Fragment:
        """Each level is a stage, and the next is planned when its rows have been counted."""
        exchanges, levels = self._exchanges, []
        level = self.plan(plan.anchor)
        while True:
            written = self._levels[plan.token] = exchanges.write(
                level, None, 1, "UnionLoop level", measure=True
            )
            levels.append(written)
            if not written.rows or (not exchanges.run and len(levels) > 1):
                break
            if plan.enough_rows is not None and sum(e.rows for e in levels) >= plan.enough_rows:
                break
            if plan.max_levels is not None and len(levels) > plan.max_levels:
                raise SparkRuntimeException(
                    "RECURSION_LEVEL_LIMIT_EXCEEDED",
                    f"The query still has rows after {plan.max_levels} levels. "
                    f"Raise {sql.RECURSION_LIMIT.name}, or give it a MAX RECURSION LEVEL.",
                )
            level = self.plan(plan.step)
        parts = [exchanges.whole(each) for each in levels]
        rdd = self._stages.context.union([self._stages.batches(part) for part in parts])
        known = Estimate(sum(each.rows for each in levels), {})
        rdd = rdd.coalesce(self._capacity.partitions_for(sum(each.bytes for each in levels)))
        return exchanges.pipelined(parts[:2], rdd, plan.columns, "UnionLoop", known)


def _freely_partitioned(query: Plan) -> set[Plan]:
    """The leaves whose partitions nobody can see, since an operator above regroups their rows."""
    found: set[Plan] = set()
    stack = [(query, False)]
    while stack:
        plan, free = stack.pop()
        if isinstance(plan, plans.Leaf) and free:
            found.add(plan)
        if isinstance(plan, plans.Numbered | plans.Repartition | plans.Sort | plans.Python):
            free = isinstance(plan, plans.Sort) and plan.total
        elif isinstance(plan, plans.Aggregate | plans.Join | plans.Window):
            free = True
        stack += [(child, free) for child in plan.children]
    return found


def _wants_first_rows(limit: plans.Limit) -> bool:
    scan = limit.child
    is_files = isinstance(scan, plans.Scan) and bool(scan.source.file_format) and not scan.filters
    return is_files and limit.count is not None and limit.count + limit.offset <= _FEW_ROWS


def _depth(plan: Plan) -> int:
    return plan.memo(
        "depth", lambda: 1 + max([_depth(child) for child in plan.children], default=0)
    )


def _renamed(hashed: Hashed | None, items: tuple[Named, ...]) -> Hashed | None:
    """A partitioning in terms of the columns that some items define."""
    if hashed is None:
        return None
    copies = [
        (item.attribute.id, value.id)
        for item in items
        if isinstance(value := item.child if isinstance(item, Alias) else item, Attribute)
    ]
    return hashed._replace(
        keys=tuple([frozenset(new for new, old in copies if old in key) for key in hashed.keys])
    )
