"""Saving an RDD as a folder of part files."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ...configs import table
from ...storage.commit import StagedOutput, part_name, staged_file
from ...storage.sizes import batched
from ..engine.checkpoints import write_part
from ..engine.evaluation import Evaluation
from ..engine.steps import OPERATOR
from ..files.compression import class_suffix, compressing
from ..files.paths import resolve_path

if TYPE_CHECKING:
    from ..rdd import RDD


def _save(
    rdd: RDD[Any], path: str, write: Callable[..., list[tuple[str, int]]], suffix: str = ""
) -> None:
    mode = "error" if rdd.ctx._session.settings[table.VALIDATE_OUTPUT] else "append"
    with StagedOutput(resolve_path(path), mode) as output:
        parts = rdd._then(OPERATOR, functools.partial(write, output.staging)).collect()
        output.commit({part_name(number, suffix): name for number, (name, _) in enumerate(parts)})


def _write_lines(
    codec: str | None, staging: str, _: int, rows: Iterator[Any], evaluation: Evaluation
) -> list[tuple[str, int]]:
    name = str(evaluation.env.task.task_id)
    lines = (
        row if isinstance(row, bytes) else (row if isinstance(row, str) else str(row)).encode()
        for row in rows
    )
    with staged_file(staging, name) as file, compressing(file, codec) as stream:
        for batch, _ in batched(lines):
            stream.write(b"\n".join([*batch, b""]))
    return [(name, 0)]


def saveAsTextFile(self: RDD[Any], path: str, compressionCodecClass: str | None = None) -> None:
    """Write each record's text as a line. The folder appears only when it is complete."""
    suffix = class_suffix(compressionCodecClass)
    _save(self, path, functools.partial(_write_lines, compressionCodecClass), suffix)


def saveAsPickleFile(self: RDD[Any], path: str, batchSize: int = 10) -> None:
    """Write the records for `SparkContext.pickleFile`. `batchSize` has no effect."""
    _save(self, path, write_part)
