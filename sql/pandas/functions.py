"""Where PySpark defines its functions of pandas and Arrow columns."""

from ..functions.python import ArrowUDFType, PandasUDFType, arrow_udf, pandas_udf

__all__ = ["ArrowUDFType", "PandasUDFType", "arrow_udf", "pandas_udf"]
