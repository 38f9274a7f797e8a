"""Cuts files into partitions, between row groups."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...api.files.paths import InputFile
from .file_format import FileSplit
from .parquet_footers import Footers, Layout


class Piece(NamedTuple):
    """Whole files of one layout, or some rows of one file."""

    layout: Layout
    files: list[InputFile]
    rows: range | None
    # About where those rows are in the file.
    span: tuple[int, int] | None = None

    @property
    def splits(self) -> list[FileSplit]:
        """One for each file."""
        return [FileSplit(file, *(self.span or (0, file.size))) for file in self.files]


def cut(
    files: Sequence[InputFile], footers: Footers, count: int, max_bytes: int | None
) -> list[list[Piece]]:
    """Partitions of at most `max_bytes` or one row group; or else `count` equal ones, or fewer."""
    sizes = [size for file in files for rows, size in footers.of(file).groups if rows]
    numbers = _packed(sizes, max_bytes) if max_bytes else _shared(sizes, count)
    partitions: dict[int, list[Piece]] = {}
    for file in files:
        layout, groups = footers.of(file)
        placed = [(next(numbers), rows) for rows, _ in groups if rows]
        start = 0
        for number, run in itertools.groupby(placed, lambda group: group[0]):
            rows = range(start, start := start + sum(length for _, length in run))
            pieces = partitions.setdefault(number, [])
            if placed[0][0] != placed[-1][0]:
                total = sum(length for _, length in placed)
                span = file.size * rows.start // total, file.size * rows.stop // total
                pieces.append(Piece(layout, [file], rows, span))
            elif pieces and pieces[-1].layout is layout and pieces[-1].rows is None:
                pieces[-1].files.append(file)
            else:
                pieces.append(Piece(layout, [file], None))
    return list(partitions.values())


def _shared(sizes: Sequence[float], count: int) -> Iterator[int]:
    total = sum(sizes)
    for size, end in zip(sizes, itertools.accumulate(sizes), strict=True):
        yield min(int((end - size / 2) * count / total), count - 1)


def _packed(sizes: Sequence[float], max_bytes: int) -> Iterator[int]:
    number, filled = 0, 0.0
    for size in sizes:
        if filled and filled + size > max_bytes:
            number, filled = number + 1, 0
        filled += size
        yield number
