"""The exceptions, where older scripts look for them."""

from ..catalyst.errors import AnalysisException, IllegalArgumentException, ParseException
from ..errors import PythonException

__all__ = ["AnalysisException", "IllegalArgumentException", "ParseException", "PythonException"]
