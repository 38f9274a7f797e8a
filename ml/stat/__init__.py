"""Statistics of columns of vectors."""

from ..refusals import refusals_of
from .chi_square import ChiSquareTest
from .correlation import Correlation
from .summarizer import Summarizer, SummaryBuilder

__all__ = ["ChiSquareTest", "Correlation", "Summarizer", "SummaryBuilder"]
__getattr__ = refusals_of(__name__)
