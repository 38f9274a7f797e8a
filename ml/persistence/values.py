"""Values as JSON, with files beside it for what is large.

A value is None, a bool, a number or text; a numpy array of numbers (npy); a vector or a matrix; a
DataFrame (Parquet); a Param; a stage (a folder of its own); or a list, tuple or dict of values.
A tuple comes back as a list. In JSON, every object is a tagged value.
"""

import itertools
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...errors import BadInputError, PySparkTypeError, PySparkValueError
from ...sql import DataFrame, SparkSession
from .. import linalg
from ..param.params import Param, Params
from .folders import create, opened

# The arguments of each constructor.
_LINALG = {
    "DenseVector": ("values",),
    "SparseVector": ("size", "indices", "values"),
    "DenseMatrix": ("numRows", "numCols", "values", "isTransposed"),
    "SparseMatrix": ("numRows", "numCols", "colPtrs", "rowIndices", "values", "isTransposed"),
}


class Encoder:
    """Writes the files of one stage's values."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._numbers = itertools.count()

    def encode(self, value: Any, name: str) -> Any:
        """What stands for a value in JSON. `name` is for errors."""
        match value:
            case None | bool() | int() | float() | str():
                return value
            case np.generic():
                return self.encode(value.item(), name)
            case list() | tuple():
                return [self.encode(item, name) for item in value]
            case Mapping():
                return {"dict": self.encode(list(value.items()), name)}
            case Param():
                return {"param": [value.parent, value.name, value.doc]}
            case np.ndarray() if not value.dtype.hasobject:
                with create(self._path(number := next(self._numbers), ".npy")) as file:
                    np.save(file, value, allow_pickle=False)
                return {"array": number}
            case DataFrame():
                value.write.parquet(self._path(number := next(self._numbers)))
                return {"frame": number}
            case Params() if hasattr(value, "write"):
                value.write().save(self._path(number := next(self._numbers)))
                return {"stage": number}
            case Params():
                raise PySparkValueError(
                    f"Cannot save {name}: {value.uid} is not MLWritable. Derive "
                    f"{type(value).__name__} from DefaultParamsReadable and DefaultParamsWritable."
                )
            case linalg.Vector() | linalg.Matrix():
                kind = type(value).__name__
                return {kind: self.encode([getattr(value, each) for each in _LINALG[kind]], name)}
        raise PySparkTypeError(f"Cannot save {name}: a {type(value).__name__} is not JSON.")

    def _path(self, number: int, suffix: str = "") -> str:
        return _path(self._folder, number, suffix)


def _path(folder: str, number: int, suffix: str = "") -> str:
    # Only a number is taken from the JSON, so that it can name no file outside the folder.
    return os.path.join(folder, "data", f"{number:d}{suffix}")


def _stored(frame: DataFrame) -> DataFrame:
    """The rows, read now, so that a loaded model outlives a later save to its folder."""
    batches = frame.to_arrow_rdd().persist_mapped()
    batches.count()
    return frame.sparkSession.from_arrow_rdd(batches, frame.schema)


def decode(saved: Any, folder: str, load_stage: Callable[[str], Any]) -> Any:
    """The value that `Encoder` was given."""
    if isinstance(saved, list):
        return [decode(item, folder, load_stage) for item in saved]
    if not isinstance(saved, dict):
        return saved
    match [(tag, decode(inner, folder, load_stage)) for tag, inner in saved.items()]:
        case [("dict", pairs)]:
            return {tuple(key) if isinstance(key, list) else key: value for key, value in pairs}
        case [("param", [parent, name, doc])]:
            return Param(Params()._resetUid(parent), name, doc)
        case [("array", int(number))]:
            with opened(path := _path(folder, number, ".npy")) as file:
                try:
                    return np.load(file, allow_pickle=False)
                except (ValueError, EOFError) as error:
                    raise BadInputError(f"{path} is damaged: {error}") from None
        case [("frame", int(number))]:
            literal = re.sub(r"[\\*?[{]", r"\\\g<0>", _path(folder, number))  # Not a pattern.
            return _stored(SparkSession.builder.getOrCreate().read.parquet(literal))
        case [("stage", int(number))]:
            return load_stage(_path(folder, number))
        case [(kind, arguments)] if kind in _LINALG:
            return getattr(linalg, kind)(*arguments)
    raise BadInputError(f"The metadata in {folder} is damaged: it has the value {saved}.")
