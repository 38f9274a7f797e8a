"""Counts, in a task, the rows that enter and leave a statement."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...actors.task_counts import TaskCounts
from ...actors.task_env import TaskEnv
from ...api.engine.evaluation import Evaluation

# Files are scanned inside DuckDB, so only its profiler sees their rows, and what it spills.
PROFILE = (
    "SET enable_profiling = 'no_output'; SET tracked_metrics = ['operator.intermediate_rows', "
    "'operator.extra_info', 'io.total_bytes_read', 'system.peak_temp_dir_size']"
)


class Counting(NamedTuple):
    """The counters of a statement's result and of its inputs, and which inputs are scans."""

    execution: int
    output: int
    inputs: tuple[int, ...]
    scans: tuple[bool, ...]

    def of_output(
        self, batches: Iterable[Any], partition: int, counts: TaskCounts
    ) -> Iterator[Any]:
        """Pass on the result."""
        return _counted(batches, (self.execution, self.output, partition), counts, is_scan=False)

    def of_input(
        self, position: int, batches: Iterable[Any], partition: int, counts: TaskCounts
    ) -> Iterator[Any]:
        """Pass on an input. `partition` is its own, so one that every task reads counts once."""
        key = (self.execution, self.inputs[position], partition)
        return _counted(batches, key, counts, is_scan=self.scans[position])

    def of_lone_input(
        self, partition: int, batches: Iterable[Any], evaluation: Evaluation
    ) -> Iterator[Any]:
        """As a step of an RDD, pass on an input that no statement reads."""
        return self.of_input(0, batches, partition, evaluation.env.counts)

    def take_profile(
        self, texts: Sequence[tuple[int, int, str]], env: TaskEnv, report: str
    ) -> None:
        """Count from DuckDB's profile.

        Each of `texts` is an input's position, partition and SQL.
        """
        profile, counts = json.loads(report), env.counts
        env.workspace.spilled_bytes += profile.get("system", {}).get("peak_temp_dir_size", 0)
        scans = list(_scans(profile.get("operator", ())))
        if any(self.scans[position] for position, _, _ in texts):
            counts.input_bytes += profile.get("io", {}).get("total_bytes_read", 0)
            from_files = sum(rows for file, rows in scans if file)
            counts.scanned_rows = (counts.scanned_rows or 0) + from_files
        files = [_files_of(text) for _, _, text in texts]
        owners = Counter(file for own in files for file in own)
        for (position, partition, _), own in zip(texts, files, strict=True):
            found = [(file, rows) for file, rows in scans if file in own]
            # DuckDB may have answered from the footers. And nothing tells two scans of one file
            # apart, where a guess would mislead.
            if found and all(owners[file] == 1 for file, _ in found):
                key = (self.execution, self.inputs[position], partition)
                counts.operators[key] = sum(rows for _, rows in found)


def _counted(
    batches: Iterable[Any], key: tuple[int, int, int], counts: TaskCounts, *, is_scan: bool
) -> Iterator[Any]:
    total = 0
    for batch in batches:
        counts.operators[key] = total = total + batch.num_rows
        if is_scan:
            counts.scanned_rows = (counts.scanned_rows or 0) + batch.num_rows
        yield batch
    counts.operators[key] = total


def _files_of(text: str) -> set[str]:
    """The files that an input's SQL reads. A range has the one empty name."""
    return {file.path for file in getattr(text, "files", ())} or {""}


def _scans(operators: Sequence[Any]) -> Iterator[tuple[str, int]]:
    """The first file and the rows of each of DuckDB's own scans."""
    stack = list(operators)
    while stack:
        operator = stack.pop()
        stack += operator.get("children", ())
        facts = operator.get("extra_info", {})
        if names := facts.get("Filename(s)"):
            first = names.partition(", /")[0] if isinstance(names, str) else names[0]
            yield first, operator["intermediate_rows"]
        elif facts.get("Function") == "RANGE":
            yield "", operator["intermediate_rows"]
