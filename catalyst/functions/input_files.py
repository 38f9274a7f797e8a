"""What a row's file is called, and where in that the row is."""

from dataclasses import dataclass

from ..expressions import Expr, Has
from ..sources import file_facts
from ..sources.file_facts import Fact
from ..types import DataType
from .registry import Invocation, function


@dataclass(frozen=True, eq=False, repr=False)
class FileFact(Expr):
    """Stands for one more column of the scan below, until the optimizer has added that."""

    fact: Fact

    @property
    def type(self) -> DataType:
        return self.fact.type

    @property
    def nullable(self) -> bool:
        return False

    def _key(self) -> tuple[object, ...]:
        return (self.fact.name,)

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.FILE, frozenset()


@function("input_file_name")
def input_file_name(at: Invocation) -> Expr:
    return FileFact(file_facts.INPUT_FILE_NAME)


@function("input_file_block_start")
def input_file_block_start(at: Invocation) -> Expr:
    return FileFact(file_facts.BLOCK_START)


@function("input_file_block_length")
def input_file_block_length(at: Invocation) -> Expr:
    return FileFact(file_facts.BLOCK_LENGTH)
