"""DataFrames and SQL."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .catalog import Catalog
    from .column import Column
    from .context import HiveContext, SQLContext
    from .dataframe import DataFrame
    from .dataset import Dataset
    from .group import GroupedData
    from .methods.missing import DataFrameNaFunctions
    from .methods.statistics import DataFrameStatFunctions
    from .observation import Observation
    from .pandas.group_ops import PandasCogroupedOps
    from .readwriter import DataFrameReader, DataFrameWriter
    from .row import Row
    from .session import SparkSession
    from .table_writer import DataFrameWriterV2
    from .udf import UDFRegistration
    from .udtf import UDTFRegistration
    from .utils import is_remote
    from .variant import VariantVal
    from .window import Window, WindowSpec

# Names are imported when first used, so that a task that unpickles a Row loads no analyzer.
_MODULE_OF = {
    "Catalog": "catalog",
    "Column": "column",
    "DataFrame": "dataframe",
    "DataFrameNaFunctions": "methods.missing",
    "DataFrameReader": "readwriter",
    "DataFrameStatFunctions": "methods.statistics",
    "DataFrameWriter": "readwriter",
    "DataFrameWriterV2": "table_writer",
    "Dataset": "dataset",
    "GroupedData": "group",
    "HiveContext": "context",
    "Observation": "observation",
    "SQLContext": "context",
    "PandasCogroupedOps": "pandas.group_ops",
    "Row": "row",
    "SparkSession": "session",
    "UDFRegistration": "udf",
    "UDTFRegistration": "udtf",
    "VariantVal": "variant",
    "Window": "window",
    "WindowSpec": "window",
    "is_remote": "utils",
}

__all__ = [
    "Catalog",
    "Column",
    "DataFrame",
    "DataFrameNaFunctions",
    "DataFrameReader",
    "DataFrameStatFunctions",
    "DataFrameWriter",
    "DataFrameWriterV2",
    "Dataset",
    "GroupedData",
    "HiveContext",
    "Observation",
    "PandasCogroupedOps",
    "Row",
    "SQLContext",
    "SparkSession",
    "UDFRegistration",
    "UDTFRegistration",
    "VariantVal",
    "Window",
    "WindowSpec",
    "is_remote",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("datasource", "functions", "streaming", "types", "utils"):
            return importlib.import_module(f"{__name__}.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"minispark has no `{name}` in sql.")
        return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
