"""The spilling operators against plain Python, at limits small enough to spill many levels deep."""

import math
import operator
import random
import tempfile
from collections import defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from minispark.storage.buckets import Chunk
from minispark.storage.external_sort import sort_rows
from minispark.storage.external_table import aggregate
from minispark.storage.spill import Workspace
from minispark.storage.tables import CombiningTable, GroupingTable
from minispark.storage.task_memory import TaskMemory

limits = st.sampled_from([2_000, 20_000, 200_000])


@st.composite
def inputs(draw):
    rng = random.Random(draw(st.integers(0, 1 << 30)))
    spread = draw(st.sampled_from([1, 3, 100, 5000]))
    stride = draw(st.sampled_from([1, 61, (1 << 61) - 1]))  # The last gives every key one hash.
    usual = draw(
        st.sampled_from([1, 150])
    )  # With wide rows, fewer keys are left to be dealt by hash.
    return [
        (min(rng.randrange(spread), 40 if stride > 61 else spread) * stride, f"{n}," * width)
        for n in range(draw(st.sampled_from([0, 1, 300, 3000])))
        for width in [3000 if rng.random() < 0.002 else usual]
    ]


def run(limit, operate):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder, TaskMemory(limit, 1 << 50, lambda total: min(total, limit)))
        try:
            rows = list(operate(workspace))
            assert workspace.memory.held == 0
            return rows
        finally:
            workspace.clear()


def chunks(sides, length):
    for side, pairs in enumerate(sides):
        for start in range(0, len(pairs), length):
            yield Chunk(side, *map(list, zip(*pairs[start : start + length], strict=True)))


@settings(max_examples=60)
@given(inputs(), limits, st.booleans(), st.booleans())
def test_an_external_sort_is_the_stable_sort(pairs, limit, descending, with_nan):
    def key(pair):
        return math.nan if with_nan and len(pair[1]) % 4 == 3 else pair[0]

    def true_key(pair):
        return math.inf if math.isnan(key(pair)) else key(pair)

    rows = run(limit, lambda workspace: sort_rows(pairs, key, descending, workspace))
    assert rows == sorted(pairs, key=true_key, reverse=descending)


def test_more_runs_than_can_be_merged_at_once_are_merged_in_rounds():
    rng = random.Random(0)
    pairs = [(rng.randrange(50), n, "x" * 50_000) for n in range(1500)]
    key = operator.itemgetter(0)
    rows = run(2_000, lambda workspace: sort_rows(pairs, key, False, workspace))
    assert [row[1] for row in rows] == [row[1] for row in sorted(pairs, key=key)]


@settings(max_examples=40)
@given(inputs(), limits, st.sampled_from([7, 500]))
def test_combining_folds_values_in_order_and_keeps_the_order_of_keys(pairs, limit, length):
    expected = defaultdict(str)
    for key, value in pairs:
        expected[key] += value

    def combine(workspace):
        return aggregate(
            lambda: CombiningTable(None, operator.add), chunks([pairs], length), workspace
        )

    assert run(limit, combine) == list(expected.items())


@settings(max_examples=40)
@given(st.lists(inputs(), min_size=1, max_size=3), limits, st.sampled_from([7, 500]))
def test_grouping_keeps_the_order_of_keys_and_of_values(sides, limit, length):
    expected = defaultdict(lambda: [[] for _ in sides])
    for side, pairs in enumerate(sides):
        for key, value in pairs:
            expected[key][side].append(value)

    def group(workspace):
        rows = aggregate(
            lambda: GroupingTable(len(sides), workspace), chunks(sides, length), workspace
        )
        return ((key, list(map(list, groups))) for key, *groups in rows)

    assert run(limit, group) == list(expected.items())
