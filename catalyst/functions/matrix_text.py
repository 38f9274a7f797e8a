"""Matrices as Spark prints them, which is as they fit a terminal."""

import itertools
from typing import Any

from ..expressions import Kernel
from ..linalg_types import MATRIX, SPARSE
from ..parser.literals import double_text
from ..types import STRING

_LINES, _WIDTH, _SPARSE_ENTRIES = 80, 80, 76


def _sparse(rows: int, columns: int, starts: Any, indices: Any, values: Any, by_row: bool) -> str:
    lines = (n for n, span in enumerate(itertools.pairwise(starts)) for _ in range(*span))
    entries = sorted(zip(*((indices, lines) if by_row else (lines, indices)), values, strict=False))
    shown = [
        f"({row},{column}) {double_text(value)}" for column, row, value in entries[:_SPARSE_ENTRIES]
    ]
    return "\n".join([f"{rows} x {columns} CSCMatrix", *shown])


def _dense(rows: int, columns: int, values: Any, by_row: bool) -> str:
    shown = range(rows if rows <= _LINES else _LINES - 1)
    cells: list[list[str]] = []

    def width() -> int:
        return sum(len(column[0]) for column in cells)

    while shown and len(cells) < columns and width() < _WIDTH:
        at = len(cells)
        texts = [double_text(values[n * columns + at if by_row else at * rows + n]) for n in shown]
        cells.append([text.ljust(max(map(len, texts)) + 2) for text in texts])
    is_cut = bool(shown) and len(cells) < columns
    while is_cut and width() + len(str(columns)) + 12 >= _WIDTH:
        cells.pop()
    lines = ["".join(line) + "..." * is_cut for line in zip(*cells, strict=True)]
    if is_cut:
        lines[0] += f" ({columns} total)"
    return "\n".join(lines + [f"... ({rows} total)"] * (rows > len(shown)))


def _text(matrix: dict[str, Any]) -> str:
    kind, rows, columns, *rest = matrix.values()
    return _sparse(rows, columns, *rest) if kind == SPARSE else _dense(rows, columns, *rest[2:])


def _texts(matrices: Any) -> Any:
    import pyarrow

    return pyarrow.array([each and _text(each) for each in matrices.to_pylist()], pyarrow.string())


MATRIX_TEXT = Kernel(_texts, (), (MATRIX,), STRING)
